// A signal of one's own, which can be calibrated, gated on and swept.
//   thinktwice sweep built-in --plugin examples/signal.mjs --signal tail --out tail.jsonl

/** @type {import('thinktwice').Plugin} */
export default {
  signals: {
    tail: {
      label: 'Tail',
      description: 'The probability that lies outside the five likeliest tokens.',
      high: 0.4,
      read: (token) => 1 - token.top.reduce((sum, { logp }) => sum + Math.exp(logp), 0),
    },
  },
};
