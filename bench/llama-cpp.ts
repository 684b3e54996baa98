/** The companion beside llama.cpp's timing programs, which neither sample nor turn tokens into text. */
import { alternate } from '../src/benchmark/measure.ts';
import { ggufOf, startLlamaServer } from '../tests/support/llama-cpp.ts';
import { folderOf, kept } from './cache.ts';
import { type Timing, withCompanion } from './companion.ts';
import { compare, type Comparison, CONTEXT, ourDecode, type Plan } from './comparison.ts';
import { meanKl, prefixesOf, type Told, TOLD_TOKENS } from './kl.ts';
import { run } from './processes.ts';
import { companionKl, exactOf, referenceOf } from './reference.ts';
import { ensureLlamaCpp } from './setup.ts';

const FLASH = ['off', 'on'] as const;
type Flash = (typeof FLASH)[number];
const ROWS = 8;

interface Work {
  title: string;
  target: number;
  ours(round: number, tokens: number): Timing;
  /** A program and its work, and how to read the rate that it prints. */
  theirs(tokens: number): (string | number)[];
  rateIn(output: string): number;
}

const llamaBench = (...work: number[]): (string | number)[] => [
  ...['llama-bench', '-r', 1, '-o', 'json'],
  ...work.flatMap((count, at) => [['-p', '-d', '-n'][at]!, count]),
];
const benchRate = (output: string): number => JSON.parse(output)[0].avg_ts;

const prefill = (tokens: number): Work => ({
  title: `Prefill of ${tokens.toLocaleString('en')} tokens`,
  target: 1.1,
  ours: () => ({ prefill: tokens }),
  // Its own warm-up would double a long run, and only serves to read the weights in.
  theirs: () => [
    ...llamaBench(tokens, 0, 0),
    ...(tokens > 128 ? ['--no-warmup', '--load-mode', 'none'] : []),
  ],
  rateIn: benchRate,
});

export const WORKS = {
  decode: {
    title: 'Decode with surprisal and steering',
    target: 1.1,
    ours: ourDecode,
    theirs: (tokens) => llamaBench(0, CONTEXT, tokens),
    rateIn: benchRate,
  },
  prefill: prefill(128),
  'long-prefill': prefill(1024),
  rows: {
    title: `Decode of ${ROWS} rows at once`,
    target: 1.2,
    ours: (round, tokens) => ({ ...ourDecode(round, tokens), rows: ROWS }),
    theirs: (tokens) => [
      ...['llama-batched-bench', '--output-format', 'jsonl', '-c', ROWS * (CONTEXT + tokens)],
      ...['-npp', CONTEXT, '-ntg', tokens, '-npl', ROWS, '-pps', '-kvu'],
    ],
    rateIn: (output) => Number(/"speed_tg": ([\d.]+)/.exec(output)![1]),
  },
} satisfies Record<string, Work>;

export const q8Gguf = (model: string): Promise<string> => ggufOf(model, 'Q8_0', folderOf(model));
export const nameOf = (flash: Flash): string => `llama.cpp, Q8_0, flash attention ${flash}`;
export const serverSettings = (threads: number, flash: Flash): string[] =>
  `-t ${threads} -fa ${flash} -ctk f16 -ctv f16`.split(' ');

export function llamaKl({ model, threads }: Plan, flash: Flash): Promise<number> {
  return kept(model, `kl-llama.cpp-compiled-${flash}`, async () => {
    const { text } = await referenceOf(model);
    const server = await startLlamaServer(await q8Gguf(model), serverSettings(threads, flash));
    try {
      const rows: Told[] = [];
      for (const ids of prefixesOf(text)) rows.push(await server.next(ids, TOLD_TOKENS));
      return meanKl(exactOf(model), rows);
    } finally {
      await server.close();
    }
  });
}

async function race(plan: Plan, work: Work, kl: number): Promise<Comparison> {
  const { model, threads, tokens, rounds } = plan;
  const gguf = await q8Gguf(model);
  const peaks = { off: 0, on: 0 };
  const theirs =
    (flash: Flash) =>
    async (round: number): Promise<number> => {
      // Each run is a new process, which no earlier one warms up.
      if (round === 0) return 0;
      const { stdout, peakBytes } = await run([
        ...work.theirs(tokens),
        '-m',
        gguf,
        '-t',
        threads,
        '-fa',
        flash,
        '-ngl',
        0,
      ]);
      peaks[flash] = Math.max(peaks[flash], peakBytes);
      return work.rateIn(stdout);
    };
  return withCompanion(plan, async ({ name, rate, peakBytes }) => {
    const rates = await alternate(
      { ours: (round) => rate(work.ours(round, tokens)), off: theirs('off'), on: theirs('on') },
      rounds,
    );
    const peers = [];
    for (const flash of FLASH)
      peers.push({
        name: nameOf(flash),
        ...rates[flash],
        kl: await llamaKl(plan, flash),
        peakBytes: peaks[flash],
      });
    return compare({
      work: `${work.title}, against llama.cpp`,
      unit: 'tokens/s',
      threads,
      target: work.target,
      ours: { name, ...rates.ours, kl, peakBytes: peakBytes() },
      peers,
      notes: [],
    });
  });
}

export async function* againstLlamaCpp(plan: Plan): AsyncIterable<Comparison> {
  await ensureLlamaCpp();
  const kl = await companionKl(plan.model);
  for (const name of plan.works) yield await race(plan, WORKS[name as keyof typeof WORKS], kl);
}
