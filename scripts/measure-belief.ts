/**
 * Times a run with and without belief, each on a freshly loaded model, and checks each value against a score from scratch.
 *
 *   npx tsx scripts/measure-belief.ts [MODEL] [BUILT_IN_QUESTION_ID] [MAX_TOKENS]
 */
import { max } from 'd3-array';
import { choiceLetter } from '../src/core/question.ts';
import type { Run } from '../src/core/run.ts';
import { type Lab, open } from '../src/library/index.ts';
import { softmax } from '../src/prompting/read-out.ts';
import { BUILT_IN_QUESTIONS } from '../src/tasks/built-in.ts';

const [model = 'HuggingFaceTB/SmolLM3-3B', id = 'hottest-planet', maxTokens = '400'] = process.argv.slice(2);
const question = BUILT_IN_QUESTIONS.find((item) => item.id === id && item.choices.length > 0);
if (!question) throw new Error(`No built-in question with options has the id "${id}".`);
const { choices, answer } = question;

async function withLab<T>(work: (lab: Lab) => Promise<T>): Promise<T> {
  const lab = await open({ model });
  return work(lab).finally(lab.close);
}

const timed = (belief: boolean): Promise<{ run: Run; seconds: number }> =>
  withLab(async (lab) => {
    const start = performance.now();
    const run = await lab.ask(question.question, {
      choices,
      answer: answer!,
      belief,
      options: 'shown',
      maxTokens: Number(maxTokens),
    });
    return { run, seconds: (performance.now() - start) / 1000 };
  });

const [plain, read] = [await timed(false), await timed(true)];
const { tokens, thinking, belief = [] } = read.run.phases[0]!;
const isSame = JSON.stringify(tokens) === JSON.stringify(plain.run.phases[0]!.tokens);
console.log(
  `${tokens.length} tokens, ${isSame ? 'the same' : 'NOT the same'} with ${belief.length} checkpoints.`,
);
console.log(
  `${plain.seconds.toFixed(1)} s without belief, and ${read.seconds.toFixed(1)} s with: ${(read.seconds / plain.seconds).toFixed(3)} times.`,
);

const gaps = await withLab(async ({ engine }) => {
  const { chat } = engine;
  const found = [];
  for (const { at, p, mass } of belief) {
    const isOpen = thinking && at > 0 && (at < thinking.tokens || !thinking.closed);
    const ids = [
      ...read.run.promptIds,
      ...tokens.slice(0, at).map((token) => token.id),
      ...(isOpen ? [chat.thinking!.close] : []),
      ...chat.encode(read.run.settings.prompts.letterReadOut!),
    ];
    const logps = [];
    for (const index of choices.keys())
      logps.push((await engine.score({ ids }, [chat.encode(choiceLetter(index))]))[0]![0]!);
    found.push(...softmax(logps).map((share, index) => Math.abs(share - p![index]!)));
    console.log(
      `  at ${at}: ${p!.map((share) => share.toFixed(3)).join(' ')}; the letters hold ${mass!.toFixed(3)}`,
    );
  }
  return found;
});
console.log(`The largest gap from a fresh model's scores is ${max(gaps)!.toExponential(1)}.`);
