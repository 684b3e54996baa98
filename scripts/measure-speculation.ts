/**
 * Times the phases of real runs with guessing and without, in turns, and checks that their tokens are the same.
 *
 *   npx tsx scripts/measure-speculation.ts MODEL DATASET [QUESTIONS] [MAX_TOKENS]
 */
import { groups, median, min, sum } from 'd3-array';
import { isEqual } from 'es-toolkit/predicate';
import type { Context, Decode, Engine, Token } from '../src/core/engine.ts';
import { openEngine } from '../src/lab/node-models.ts';
import { openDataset } from '../src/lab/node-questions.ts';
import { runMethod } from '../src/methods/run.ts';
import { resolveSettings } from '../src/methods/settings.ts';

const [model, dataset, count = '20', maxTokens = '96'] = process.argv.slice(2);
// An engine remembers what it wrote, so each side has its own.
const [guessing, plain] = [
  await openEngine({ model, backend: 'wasm' }),
  await openEngine({ model, backend: 'wasm' }),
];

/** The seconds from the first token to the last. */
async function timed(
  engine: Engine,
  context: Context,
  options: Decode,
): Promise<{ seconds: number; tokens: Token[] }> {
  const call = { seconds: 0, tokens: [] as Token[] };
  let start: number | undefined;
  for await (const token of engine.generate(context, { ...options, plain: engine === plain })) {
    start ??= performance.now();
    call.seconds = (performance.now() - start) / 1000;
    call.tokens.push(token);
  }
  return call;
}

const PHASES = { always: ['draft', 'critique', 'refined answer'], wait: [undefined, '“Wait,” answer'] };
const rounds: { phase: string; plain: number; guessed: number }[] = [];
const questions = (await openDataset(dataset!, {})).questions.slice(0, Number(count));
for (const question of questions) {
  for (const [method, phases] of Object.entries(PHASES)) {
    const names = [...phases];
    async function* generate(context: Context, options: Decode): AsyncIterable<Token> {
      const [guessed, stepped] = [
        await timed(guessing, context, options),
        await timed(plain, context, options),
      ];
      if (!isEqual(guessed.tokens, stepped.tokens)) throw new Error(`The tokens differ: ${question.id}`);
      const phase = names.shift();
      if (phase) rounds.push({ phase, plain: stepped.seconds, guessed: guessed.seconds });
      yield* guessed.tokens;
    }
    const given = {
      method,
      maxTokens: Number(maxTokens),
      ...(guessing.info.thinking && { thinking: 'off' as const }),
    };
    await runMethod({ engine: { ...guessing, generate } }, question, resolveSettings(given, guessing.info));
  }
}
for (const [phase, own] of groups(rounds, (round) => round.phase)) {
  const gains = own.map((round) => round.plain / round.guessed);
  const overall = sum(own, (round) => round.plain) / sum(own, (round) => round.guessed);
  const [typical, least, all] = [median(gains)!, min(gains)!, overall].map((gain) => gain.toFixed(2));
  console.log(`${phase}: ${typical} times as fast at the median, ${least} at the least, and ${all} in all.`);
}
await Promise.all([guessing.dispose(), plain.dispose()]);
