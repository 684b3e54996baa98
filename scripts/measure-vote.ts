/**
 * Times a vote against one sampled answer, in turns. Each run has a prompt that no other has, so nothing is cached.
 *
 *   npx tsx scripts/measure-vote.ts [MODEL] [QUESTIONS] [MAX_TOKENS]
 */
import { median, sum } from 'd3-array';
import { tokenCost } from '../src/core/run.ts';
import { open } from '../src/library/index.ts';
import { BUILT_IN_QUESTIONS } from '../src/tasks/built-in.ts';

const [model, count = '7', maxTokens = '64'] = process.argv.slice(2);
const lab = await open({ model });
await lab.ask('Warm up.', { method: 'vote', maxTokens: 8 });

async function timed(question: string, method: string): Promise<{ seconds: number; tokens: number }> {
  const start = performance.now();
  const system = `${method} ${question.length}.`;
  const run = await lab.ask(question, { method, system, temperature: 0.7, maxTokens: Number(maxTokens) });
  return { seconds: (performance.now() - start) / 1000, tokens: tokenCost(run) };
}

const rounds = [];
for (const { question } of BUILT_IN_QUESTIONS.slice(0, Number(count))) {
  const asked = `${question} Explain why.`;
  const [one, vote] = [await timed(asked, 'vanilla'), await timed(asked, 'vote')];
  console.log(
    `${one.tokens} tokens in ${one.seconds.toFixed(2)} s; a vote of ${vote.tokens} in ${vote.seconds.toFixed(2)} s`,
  );
  rounds.push({ one: one.seconds, vote: vote.seconds });
}
const [typical, overall] = [
  median(rounds, ({ one, vote }) => vote / one)!,
  sum(rounds, ({ vote }) => vote) / sum(rounds, ({ one }) => one),
];
console.log(
  `A vote takes ${typical.toFixed(2)} times as long at the median, and ${overall.toFixed(2)} in all.`,
);
await lab.close();
