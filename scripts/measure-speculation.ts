/**
 * Times the phases of real runs with guessing and without, in turns, and checks that their tokens are the same.
 *
 *   npx tsx scripts/measure-speculation.ts [MODEL] [QUESTIONS] [MAX_TOKENS]
 */
import { groups, median, sum } from 'd3-array';
import { isEqual } from 'es-toolkit/predicate';
import type { Context, Decode, Token } from '../src/core/engine.ts';
import { nodeHost } from '../src/lab/node-host.ts';
import { runMethod } from '../src/methods/run.ts';
import { resolveSettings } from '../src/methods/settings.ts';
import { BUILT_IN_QUESTIONS } from '../src/tasks/built-in.ts';

const [model, count = '20', maxTokens = '96'] = process.argv.slice(2);
// An engine remembers what it wrote, so each side has its own.
const hosts = [0, 1].map(() => nodeHost({ model, backend: 'wasm' }));

/** The seconds from each call's first token to its last. */
async function timed(
  plain: boolean,
  question: string,
  method: string,
): Promise<{ seconds: number; tokens: Token[] }[]> {
  const engine = await hosts[Number(plain)]!.engine({});
  const calls: { seconds: number; tokens: Token[] }[] = [];
  async function* generate(context: Context, options: Decode): AsyncIterable<Token> {
    const call = { seconds: 0, tokens: [] as Token[] };
    calls.push(call);
    let start: number | undefined;
    for await (const token of engine.generate(context, { ...options, plain })) {
      start ??= performance.now();
      call.seconds = (performance.now() - start) / 1000;
      call.tokens.push(token);
      yield token;
    }
  }
  const settings = resolveSettings(
    { method, maxTokens: Number(maxTokens), ...(engine.info.thinking && { thinking: 'off' }) },
    engine.info,
  );
  const asked = { id: 'q', kind: 'free' as const, question, choices: [], answer: null };
  await runMethod({ engine: { ...engine, generate } }, asked, settings);
  return calls;
}

const PHASES = { always: ['draft', 'critique', 'refined answer'], wait: [undefined, '“Wait,” answer'] };
const rounds = [];
for (const [at, { question }] of BUILT_IN_QUESTIONS.slice(0, Number(count)).entries()) {
  for (const [method, phases] of Object.entries(PHASES)) {
    const first = await timed(at % 2 === 0, question, method);
    const second = await timed(at % 2 !== 0, question, method);
    const [plain, guessed] = at % 2 === 0 ? [first, second] : [second, first];
    for (const [index, phase] of phases.entries()) {
      if (!isEqual(plain[index]!.tokens, guessed[index]!.tokens))
        throw new Error(`The tokens differ: ${question}`);
      if (phase) rounds.push({ phase, plain: plain[index]!.seconds, guessed: guessed[index]!.seconds });
    }
  }
}
for (const [phase, own] of groups(rounds, (round) => round.phase)) {
  const typical = median(own, ({ plain, guessed }) => plain / guessed)!;
  const overall = sum(own, ({ plain }) => plain) / sum(own, ({ guessed }) => guessed);
  console.log(
    `${phase}: ${typical.toFixed(2)} times as fast at the median, and ${overall.toFixed(2)} in all.`,
  );
}
await Promise.all(hosts.map((host) => host.dispose()));
