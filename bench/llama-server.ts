/** A whole `eval` beside llama.cpp's server, which is sent the same prompts and writes as many tokens. Both are timed from their start. */
import { group, mean, sum } from 'd3-array';
import { alternate } from '../src/benchmark/measure.ts';
import { startLlamaServer } from '../tests/support/llama-cpp.ts';
import { type Evaluated, runEval, WARM_UP } from './companion.ts';
import { compare, type Comparison, type Plan } from './comparison.ts';
import { llamaKl, nameOf, q8Gguf, serverSettings } from './llama-cpp.ts';
import { companionKl, referenceOf } from './reference.ts';
import { ensureLlamaCpp } from './setup.ts';

const TARGET = 1.5;
const METHODS = 'vanilla,wait,vote';
const VOTE_TEMPERATURE = 0.7;
/** For each slot. */
const CONTEXT_TOKENS = 512;

/** What one question took: its prompt, and the lengths of its replies. */
interface Asked {
  prompt: number[];
  first: number;
  second: number;
  samples: number[];
}

function workOf({ header, records }: Evaluated): Asked[] {
  const runs = records.filter((record) => record.type === 'run');
  return [...group(runs, ({ index }) => index).values()].map((own) => {
    const lengths = (method: string): number[] => {
      const arm = header.arms.find((each) => each.method === method)!.name;
      // A phase leaves out its stop token.
      return own
        .find((run) => run.arm === arm)!
        .outcome.phases.map(({ tokens, end }) => tokens.id.length + Number(end !== 'length'));
    };
    const [first, second] = lengths('wait') as [number, number];
    return { prompt: own[0]!.outcome.promptIds, first, second, samples: lengths('vote') };
  });
}

async function timeServer(plan: Plan, slots: number, work: Asked[]): Promise<number> {
  const [gguf, { nextTurn }] = [await q8Gguf(plan.model), await referenceOf(plan.model)];
  const start = performance.now();
  const parallel = `-np ${slots} -kvu -c ${slots * CONTEXT_TOKENS}`.split(' ');
  const server = await startLlamaServer(gguf, [...serverSettings(plan.threads, 'on'), ...parallel]);
  try {
    const wait = await server.tokenize('Wait,');
    const write = (prompt: number[], count: number, more = {}): Promise<{ tokens: number[] }> =>
      server.post('/completion', {
        prompt,
        n_predict: count,
        temperature: 0,
        ignore_eos: true,
        cache_prompt: true,
        return_tokens: true,
        ...more,
      });
    async function ask({ prompt, first, second, samples }: Asked): Promise<void> {
      const { tokens } = await write(prompt, first);
      await Promise.all([
        write([...prompt, ...tokens, ...nextTurn, ...wait], second),
        // In one request the samples share the reading of their prompt, but must be of one length.
        write(prompt, Math.round(mean(samples)!), { n_cmpl: samples.length, temperature: VOTE_TEMPERATURE }),
      ]);
    }
    // With no more questions under way than the slots can hold, none loses its cache.
    const waiting = work.values();
    const atOnce = Math.max(1, Math.floor(slots / (work[0]!.samples.length + 1)));
    await Promise.all(
      Array.from({ length: atOnce }, async () => {
        for (const asked of waiting) await ask(asked);
      }),
    );
    return (performance.now() - start) / 1000;
  } finally {
    await server.close();
  }
}

export async function againstLlamaServer(plan: Plan): Promise<Comparison> {
  await ensureLlamaCpp();
  const [kl, theirKl] = [await companionKl(plan.model), await llamaKl(plan, 'on')];
  let last!: Evaluated;
  const contestants: Record<string, (round: number) => Promise<number>> = {
    async ours(round) {
      last = await runEval(round === 0 ? { ...plan, ...WARM_UP } : plan, [
        '--method',
        METHODS,
        '--thinking',
        'off',
      ]);
      return last.seconds;
    },
  };
  const withSlots = (slots: number): string => `${nameOf('on')}, ${slots} slots`;
  for (const slots of plan.batch) contestants[withSlots(slots)] = () => timeServer(plan, slots, workOf(last));
  const times = await alternate(contestants, plan.rounds);
  const work = workOf(last);
  const written = sum(work, ({ first, second, samples }) => first + second + sum(samples));
  return compare({
    work: `eval of ${work.length} questions with ${METHODS}, against llama.cpp's server`,
    unit: 'seconds',
    threads: plan.threads,
    target: TARGET,
    ours: { name: `thinktwice ${plan.weights}`, ...times.ours!, kl, peakBytes: last.peakBytes },
    peers: plan.batch.map((slots) => ({ name: withSlots(slots), ...times[withSlots(slots)]!, kl: theirKl })),
    notes: [
      `${sum(work, ({ prompt }) => prompt.length)} tokens of questions, and ${written} written. Only ours grades and logs them.`,
    ],
  });
}
