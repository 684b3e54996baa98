/** The workloads that only the companion can run: they load a model again, or look at the process. */
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import type { Call } from '../core/engine.ts';
import { formatBytes } from '../core/progress.ts';
import { type EngineChoice, type LoadedEngine, loadEngine } from '../gpu/load.ts';
import { diskStore } from '../io/disk-store.ts';
import { loadBareEngine } from './bare.ts';
import { alternate, countingIds, decodeRate } from './measure.ts';
import { openMemoryReader, weightBytesPerToken } from './node-bandwidth.ts';
import { meanKl } from './quality.ts';
import { type Figure, figure, ratios } from './report.ts';
import { DECODE_TOKENS, fullDecode, type Pace } from './workloads.ts';

export interface Bench {
  engine: LoadedEngine;
  choice: EngineChoice;
  threads: number;
  rounds: number;
  call: Call;
}

export interface NodeWorkload {
  obstacle?(bench: Bench): string | undefined;
  expectedSeconds(pace: Pace, bench: Bench): number;
  run(bench: Bench): Promise<Figure[]>;
}

/** Packing a checkpoint takes about as long as reading this many tokens. */
const PREPARE_TOKENS = 500;
const QUALITY_TOKENS = 800;
const TURNS_PER_ROUND = 8;

async function withEngine<T>(
  choice: EngineChoice,
  call: Call,
  use: (engine: LoadedEngine) => Promise<T>,
): Promise<T> {
  const engine = await loadEngine(choice, call);
  return use(engine).finally(engine.dispose);
}

/** A temporary folder, so that the user's prepared weights stay as they are. */
async function withFolder<T>(use: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(path.join(tmpdir(), 'thinktwice-bench-'));
  return use(folder).finally(() => rm(folder, { recursive: true, force: true, maxRetries: 3 }));
}

async function memory(): Promise<Figure[]> {
  return [
    figure('memory', 'Peak memory of the process so far', 'bytes', [1024 * process.resourceUsage().maxRSS]),
  ];
}

/** A few percent is less than a machine's speed drifts within a second, so the turns are short and many. */
async function overhead({ engine, choice, rounds, call }: Bench): Promise<Figure[]> {
  const turn = { tokens: DECODE_TOKENS / TURNS_PER_ROUND, ...call };
  const plain = await loadBareEngine(choice, call);
  const { full, bare } = await alternate(
    {
      full: (round) => decodeRate(engine, { ...turn, round, steered: true }),
      bare: (round) => decodeRate(plain, { ...turn, round }),
    },
    rounds * TURNS_PER_ROUND,
  ).finally(plain.dispose);
  return [
    figure('fullDecode', 'Decode in short turns', 'tokens/s', full.samples),
    figure('bareDecode', 'Bare decode, in the turns between', 'tokens/s', bare.samples),
    figure('bare', 'Step time against bare decode', 'ratio', ratios(bare.samples, full.samples), {
      atMost: 1.05,
    }),
  ];
}

async function bandwidth({ engine, choice, threads, rounds, call }: Bench): Promise<Figure[]> {
  const bytes = await weightBytesPerToken(choice);
  const reader = await openMemoryReader(threads, bytes);
  const { decode, read } = await alternate(
    { decode: (round) => fullDecode(engine, round, call), read: reader.bandwidth },
    rounds,
  ).finally(reader.dispose);
  const limits = read.samples.map((perSecond) => perSecond / bytes);
  const note = `The limit is the read bandwidth ÷ ${formatBytes(bytes)} of weights a token.`;
  return [
    figure('readBandwidth', 'Memory read bandwidth', 'bytes/s', read.samples),
    figure('bandwidth', 'Decode as a share of the bandwidth limit', 'share', ratios(decode.samples, limits), {
      note,
    }),
  ];
}

async function load({ choice, rounds, call }: Bench): Promise<Figure[]> {
  const { first, second } = await withFolder((folder) => {
    const storeFolder = path.join(folder, 'store');
    // A runtime may map its weights and read them only when it first needs them.
    const untilFirstToken = async (): Promise<number> => {
      const start = performance.now();
      return withEngine({ ...choice, store: diskStore(storeFolder) }, call, async (engine) => {
        const ids = countingIds(engine, 1);
        await engine.score({ ids }, [ids], call);
        return (performance.now() - start) / 1000;
      });
    };
    const afresh = (): Promise<number> =>
      rm(storeFolder, { recursive: true, force: true }).then(untilFirstToken);
    return alternate({ first: afresh, second: untilFirstToken }, rounds);
  });
  const note = 'A load is timed to its first token, from a warm download cache.';
  return [
    figure('firstLoad', 'First load', 'seconds', first.samples),
    figure('secondLoad', 'Second load', 'seconds', second.samples),
    figure('load', 'Second load against first', 'ratio', ratios(second.samples, first.samples), {
      atMost: 0.35,
      note,
    }),
  ];
}

async function quality({ engine, choice, call }: Bench): Promise<Figure[]> {
  const { kl, tokens } = await withFolder((folder) =>
    withEngine({ ...choice, weights: 'f32', store: diskStore(folder) }, call, (exact) =>
      meanKl(engine, exact, call),
    ),
  );
  return [figure('quality', `Mean KL from f32, over ${tokens} tokens`, 'nats', [kl])];
}

/** `memory` comes first, before a second copy of the model can raise the peak. */
export const NODE_WORKLOADS = {
  memory: { expectedSeconds: () => 0, run: memory },
  bare: {
    expectedSeconds: ({ read, write }, { rounds }) =>
      (200 + 20 * rounds * TURNS_PER_ROUND) * read + 2 * rounds * DECODE_TOKENS * write,
    run: overhead,
  },
  bandwidth: {
    obstacle: ({ engine: { info } }) =>
      info.backend === 'cpu' || info.backend === 'wasm'
        ? undefined
        : 'a GPU’s memory cannot be timed from here',
    expectedSeconds: ({ write }, { rounds }) => (rounds + 1) * (DECODE_TOKENS + 10) * write,
    run: bandwidth,
  },
  load: { expectedSeconds: ({ read }, { rounds }) => (rounds + 1) * PREPARE_TOKENS * read, run: load },
  quality: {
    obstacle: ({ choice }) => (choice.weights === 'f32' ? 'the weights are f32 already' : undefined),
    expectedSeconds: ({ read }) => (PREPARE_TOKENS + 2 * QUALITY_TOKENS) * read,
    run: quality,
  },
} satisfies Record<string, NodeWorkload>;
