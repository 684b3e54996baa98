// A grader of one's own: a number within 5% of the key is right.
//   thinktwice eval built-in --plugin examples/grader.mjs --grading near --out near.jsonl

/** @type {import('thinktwice').Plugin} */
export default {
  graders: {
    near: {
      label: 'Within 5%',
      grade({ question, byRules }) {
        const { answer, correct } = byRules;
        if (question.kind !== 'number' || answer === null || correct !== false) return byRules;
        const key = Number(question.answer);
        return { answer, correct: Math.abs(Number(answer) - key) <= 0.05 * Math.abs(key) };
      },
    },
  },
};
