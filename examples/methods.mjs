// Three methods of one's own.
//   thinktwice eval built-in --plugin examples/methods.mjs --method vanilla,doubt,doubt-if-unsure,majority --out own.jsonl
//   thinktwice sweep built-in --plugin examples/methods.mjs --method doubt-if-unsure --out own-sweep.jsonl

const doubt = (session, draft) => session.followUp(draft, 'Are you sure? Answer again.');

/** @type {import('thinktwice').Plugin} */
export default {
  methods: {
    doubt: {
      label: 'Are you sure?',
      traits: { drafts: true },
      async run(session) {
        const initial = await session.draft();
        return { initial, last: await doubt(session, initial) };
      },
    },

    'doubt-if-unsure': {
      label: 'Are you sure? (gated)',
      traits: { gated: true },
      ungated: 'doubt',
      run: (session) => session.gate((draft) => doubt(session, draft)),
    },

    majority: {
      label: 'Majority of 3',
      async run(session) {
        // Turns that are asked for together run as one batch.
        const samples = await Promise.all([1, 2, 3].map(() => session.ask(undefined, { temperature: 0.7 })));
        const answers = samples.map(session.answerIn);
        const votes = answers.map((own) => answers.filter((other) => own !== null && other === own).length);
        return { last: samples[votes.indexOf(Math.max(...votes))] };
      },
    },
  },
};
