/** The workloads that only the companion can run: they load a model again, or look at the process. */
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { cross, mean, sum } from 'd3-array';
import type { Call } from '../core/engine.ts';
import { UserError } from '../core/errors.ts';
import { formatBytes, type Watch } from '../core/progress.ts';
import { type EngineChoice, type LoadedEngine, loadEngine } from '../gpu/load.ts';
import type { Graph, Value } from '../gpu/onnx/graph.ts';
import { FLOAT, type Head as GraphHead } from '../gpu/onnx/head.ts';
import { openOnnxTransformer } from '../gpu/onnx/transformer.ts';
import type { OpenTransformer } from '../gpu/open-transformer.ts';
import { Head, largestOfSpan, LOGITS_PER_SPAN } from '../gpu/simd/head.ts';
import { int, ints } from '../gpu/simd/instructions.ts';
import { kernel } from '../gpu/simd/kernel.ts';
import type { Threads } from '../gpu/simd/machine.ts';
import { openSimdTransformer } from '../gpu/simd/transformer.ts';
import type { Prediction } from '../gpu/transformer.ts';
import { openPrepared } from '../gpu/weights/prepare.ts';
import { diskStore } from '../io/disk-store.ts';
import { mapGrid } from '../steering/grid.ts';
import { BUILT_IN_QUESTIONS } from '../tasks/built-in.ts';
import { GRID_CELLS } from './grid.ts';
import { alternate, countingIds, decodeRate, freshIds, prefillRate, secondsOf } from './measure.ts';
import { openMemoryReader, peakRate, weightBytesPerToken } from './node-bandwidth.ts';
import { type Figure, figure, ratios } from './report.ts';
import { DECODE_TOKENS, fullDecode, lackOfContext, type Pace, PREFILL_TOKENS } from './workloads.ts';

const predictionOf = (id: number): Prediction => ({ top: [{ id, logp: 0 }], entropy: 0, logp: 0 });

/** The baseline for the cost of measuring and steering only picks the likeliest token, with every figure 0. */
function argmaxGraphHead(graph: Graph, logits: Value): GraphHead {
  const ids = graph.output(graph.op('Cast', [graph.op('ArgMax', [logits], { axis: 1 })], { to: FLOAT }));
  return {
    bind: (targetIds) => ({
      feeds: {},
      fetch: [ids],
      read: (fetched) => targetIds.map((_, row) => predictionOf(fetched[ids]![row]!)),
    }),
  };
}

class ArgmaxSimdHead extends Head {
  /** Writes only the largest logit of each span. */
  static override kernel = kernel(['logits', 'out'], (body, span, { logits, out }) => {
    const largest = largestOfSpan(body, body.int(int.add(logits, int.mul(span, 4 * LOGITS_PER_SPAN))));
    body.do(int.store(int.add(out, int.mul(span, 16)), ints.first(largest)));
  });

  override predict(row: number): Prediction {
    const { logits, sums } = this.reduce(row, ArgmaxSimdHead.kernel);
    let best = 0;
    for (let span = 1; 4 * span < sums.length; span++) if (sums[4 * span]! > sums[4 * best]!) best = span;
    return predictionOf(logits.indexOf(sums[4 * best]!, best * LOGITS_PER_SPAN));
  }
}

const openBare: OpenTransformer = async (config, prepared, runtime, watch) => {
  const transformer = await (runtime.simd
    ? openSimdTransformer(config, prepared, runtime, watch, ArgmaxSimdHead)
    : openOnnxTransformer(config, prepared, runtime, watch, { hooks: false, buildHead: argmaxGraphHead }));
  return {
    ...transformer,
    async forward(pass) {
      if (pass.wantsDistribution || pass.wantsHidden || pass.tokens.some(({ steer }) => steer))
        throw new UserError('bad-input', 'A model that was loaded bare only decodes greedily.');
      return transformer.forward(pass);
    },
  };
};

export async function loadBareEngine(choice: EngineChoice, watch?: Watch): Promise<LoadedEngine> {
  return { ...(await loadEngine(choice, watch, openBare)), can: new Set() };
}

type Judged = Pick<LoadedEngine, 'chat' | 'distributions'>;

function divergence(reference: Float32Array, other: Float32Array): number {
  return reference.reduce((sum, logp, id) => sum + Math.exp(logp) * (logp - other[id]!), 0);
}

/** KL(reference ‖ engine) in nats, averaged over the tokens of the built-in worked solutions. */
export async function meanKl(
  engine: Judged,
  reference: Judged,
  { signal }: Call = {},
): Promise<{ kl: number; tokens: number }> {
  const divergences: number[] = [];
  for (const { question, solution } of BUILT_IN_QUESTIONS) {
    if (!solution) continue;
    signal?.throwIfAborted();
    const prompt = engine.chat.prompt([{ role: 'user', content: question }]);
    const context = { ids: [...prompt, ...engine.chat.encode(solution, { before: prompt })] };
    const ours = await engine.distributions(context, prompt.length - 1);
    const theirs = await reference.distributions(context, prompt.length - 1);
    divergences.push(...theirs.map((row, at) => divergence(row, ours[at]!)));
  }
  return { kl: mean(divergences)!, tokens: divergences.length };
}

export interface Bench {
  engine: LoadedEngine;
  choice: EngineChoice;
  threads: number;
  rounds: number;
  call: Call;
}

export interface NodeWorkload {
  onlyByName?: boolean;
  obstacle?(bench: Bench): string | undefined;
  expectedSeconds(pace: Pace, bench: Bench): number;
  run(bench: Bench): Promise<Figure[]>;
}

/** Packing a checkpoint takes about as long as reading this many tokens. */
const PREPARE_TOKENS = 500;
const QUALITY_TOKENS = 800;
const TURNS_PER_ROUND = 8;
const LONG_CONTEXT = 4096;
const MAP_TOKENS = 96;

const peakBytes = (): number => 1024 * process.resourceUsage().maxRSS;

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
  return [figure('memory', 'Peak memory of the process so far', 'bytes', [peakBytes()])];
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

const simdOf = ({ runtime }: EngineChoice): Threads | undefined => (runtime.ownKernels ?? runtime).simd;

async function peak({ engine, choice, rounds, call }: Bench): Promise<Figure[]> {
  const { parameters, vocabSize, hiddenSize } = engine.info;
  const tables = 'embedding' in (await openPrepared(choice))!.manifest.matrices ? 2 : 1;
  const perToken = parameters - tables * vocabSize * hiddenSize;
  const { prefill, most } = await alternate(
    { prefill: () => prefillRate(engine, PREFILL_TOKENS, call), most: () => peakRate(simdOf(choice)!) },
    rounds,
  );
  const limits = most.samples.map((perSecond) => perSecond / perToken);
  const note = `The peak is ${(most.median / 1e9).toFixed(0)} billion multiplications of 16 bits a second, and a token takes one for each weight of the layers.`;
  return [
    figure('peak', 'Prefill as a share of the cores’ peak', 'share', ratios(prefill.samples, limits), {
      note,
    }),
  ];
}

/** The long text is read once, and each round adds a few tokens to it. */
async function longContext({ engine, choice, rounds, call }: Bench): Promise<Figure[]> {
  const { short, long } = await alternate(
    {
      short: (round) => fullDecode(engine, round, call),
      long: (round) => fullDecode(engine, round, call, LONG_CONTEXT),
    },
    rounds,
  );
  const weights = sum((await openPrepared(choice))!.manifest.shardBytes);
  return [
    figure(
      'longContext',
      'Step time at 4,096 tokens against 64',
      'ratio',
      ratios(short.samples, long.samples),
      { atMost: 1.3 },
    ),
    figure('longMemory', 'Peak memory against the prepared weights', 'ratio', [peakBytes() / weights], {
      atMost: 1.25,
      note: `The process has taken up to ${formatBytes(peakBytes())}, for any workload before this one too.`,
    }),
  ];
}

/** Cells that each have a text of their own share nothing. */
async function map({ engine, rounds, call }: Bench): Promise<Figure[]> {
  const { layers, alphas } = mapGrid(engine.info);
  const steers = cross(layers, alphas, (layer, alpha) => ({
    layer,
    vector: new Float32Array(engine.info.hiddenSize).fill(alpha / 100),
    from: 0,
  }));
  const timed = (isShared: boolean) => (): Promise<number> =>
    secondsOf(async () => {
      const shared = freshIds(engine, MAP_TOKENS);
      for (const steer of steers)
        await engine.score(
          { ids: isShared ? shared : freshIds(engine, MAP_TOKENS), steer },
          [[0], [1]],
          call,
        );
    });
  const { together, apart } = await alternate({ together: timed(true), apart: timed(false) }, rounds);
  return [
    figure(
      'mapTime',
      `A scored map of ${steers.length} cells, on ${MAP_TOKENS} tokens`,
      'seconds',
      together.samples,
    ),
    figure(
      'map',
      'Its speed against cells that share nothing',
      'ratio',
      ratios(apart.samples, together.samples),
    ),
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
  'long-context': {
    onlyByName: true,
    obstacle: ({ engine }) => lackOfContext(engine, LONG_CONTEXT),
    expectedSeconds: ({ read, write }, { rounds }) =>
      1.5 * LONG_CONTEXT * read + 2.5 * (rounds + 1) * DECODE_TOKENS * write,
    run: longContext,
  },
  map: {
    onlyByName: true,
    expectedSeconds: ({ read }, { rounds }) => 1.6 * (rounds + 1) * GRID_CELLS * MAP_TOKENS * read,
    run: map,
  },
  peak: {
    onlyByName: true,
    obstacle: ({ engine, choice }) =>
      engine.info.backend === 'wasm' && simdOf(choice)?.native && choice.weights !== 'f32'
        ? undefined
        : 'it is known only for quantized weights on the kernels’ machine code',
    expectedSeconds: ({ read }, { rounds }) => (rounds + 1) * PREFILL_TOKENS * read,
    run: peak,
  },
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
    onlyByName: true,
    obstacle: ({ choice }) => (choice.weights === 'f32' ? 'the weights are f32 already' : undefined),
    expectedSeconds: ({ read }) => (PREPARE_TOKENS + 2 * QUALITY_TOKENS) * read,
    run: quality,
  },
} satisfies Record<string, NodeWorkload>;
