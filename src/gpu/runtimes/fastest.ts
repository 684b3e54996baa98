/** Which of the companion's two ways to compute on a processor is the default, by a short race that is run once. */
import { min, range } from 'd3-array';
import { fingerprint } from '../../core/hash.ts';
import type { Watch } from '../../core/progress.ts';
import { readText } from '../../io/source.ts';
import { cacheBytesPerToken, type ModelConfig } from '../../models/architectures/config.ts';
import { parameterCount } from '../../models/architectures/table.ts';
import type { Description } from '../../models/files.ts';
import { sizesOf } from '../../models/needs.ts';
import { emptyPacked, type Packing } from '../../models/packing.ts';
import type { EngineChoice } from '../check/check.ts';
import { madeUpTensors, prepareInMemory } from '../check/probes.ts';
import { openTransformer } from '../open-transformer.ts';
import type { Transformer } from '../transformer.ts';
import { decoderWeights } from '../weights/decoder.ts';
import type { Prepared } from '../weights/prepare.ts';
import { isProgramFault } from './failures.ts';
import type { Runtime } from './runtime.ts';

/** The kernels must have room for this many tokens. Few conversations are longer, and those are told to switch. */
const USUAL_CONTEXT = 8192;
/** The raced layers have about this many weights, which is more than a processor's cache holds. A smaller model is not raced. */
const RACED_PARAMETERS = 50e6;
const [PROMPT_TOKENS, STEPS, ROUNDS] = [32, 12, 3];
/** The kernels are nearer to f32 and guess ahead, so they keep the place unless they take this much longer. */
const MARGIN = 1.15;

function madeUpWeights(config: ModelConfig, packing: Packing): Promise<Prepared> {
  const tensors = madeUpTensors((name, rows, columns) => {
    const read = async (_: number, count: number): Promise<ReturnType<typeof emptyPacked>> =>
      emptyPacked(count * columns, packing);
    const readRows = async (_: number, count: number): Promise<Float32Array<ArrayBuffer>> =>
      new Float32Array(count * columns);
    return {
      name,
      rows,
      columns,
      readRows,
      ...(columns % packing.block === 0 && { quantized: { packing, read } }),
    };
  });
  return prepareInMemory('q8', tensors, (all) =>
    decoderWeights({ config, quantization: 'made up' }, 'q8', all),
  );
}

async function timeReply(transformer: Transformer): Promise<number> {
  const cache = transformer.allocate(1, Math.max(transformer.capacityStep, 2 * PROMPT_TOKENS));
  const pass = { cache, wantsDistribution: false, wantsHidden: false };
  const tokens = range(PROMPT_TOKENS + STEPS).map((position) => ({
    id: 0,
    position,
    target: position < PROMPT_TOKENS - 1 ? undefined : 0,
  }));
  const start = performance.now();
  await transformer.forward({ ...pass, kind: 'chunk', tokens: tokens.slice(0, PROMPT_TOKENS) });
  for (const token of tokens.slice(PROMPT_TOKENS))
    await transformer.forward({ ...pass, kind: 'step', tokens: [token] });
  cache.free();
  return performance.now() - start;
}

/** The milliseconds that each runtime takes for a short reply, on a few layers of this model's shape. */
export async function race(
  whole: ModelConfig,
  bits: Packing['bits'],
  runtimes: Runtime[],
): Promise<number[]> {
  const shape = { ...whole, vocabSize: 256, contextLength: 256 };
  const layers = Math.ceil(RACED_PARAMETERS / parameterCount({ ...shape, layers: 1 }));
  const config = { ...shape, layers: Math.min(layers, whole.layers) };
  const prepared = await madeUpWeights(config, { bits, block: 32 });
  const contestants: { transformer: Transformer; times: number[] }[] = [];
  try {
    for (const runtime of runtimes)
      contestants.push({ transformer: await openTransformer(config, prepared, runtime), times: [] });
    for (let round = 0; round < ROUNDS; round++)
      for (const { transformer, times } of contestants) times.push(await timeReply(transformer));
    return contestants.map(({ times }) => min(times)!);
  } finally {
    for (const { transformer } of contestants) await transformer.dispose();
  }
}

export async function fastestRuntime(
  { config, quantization }: Pick<Description, 'config' | 'quantization'>,
  { runtime, weights, store }: EngineChoice,
  watch: Watch = {},
  timed = race,
): Promise<Runtime> {
  const { ownKernels, memory = Infinity } = runtime;
  const parameters = parameterCount(config);
  const bits = /^q4/i.test(quantization ?? weights) ? 4 : 8;
  const { prepared } = sizesOf({ parameters }, `q${bits}`);
  const cache = Math.min(config.contextLength, USUAL_CONTEXT) * cacheBytesPerToken(config);
  if (!ownKernels || weights === 'f32' || prepared + cache > memory) return runtime;
  if (parameters < RACED_PARAMETERS) return ownKernels;

  const { hiddenSize, mlpSize, heads, kvHeads, headSize } = config;
  const shape = [hiddenSize, mlpSize, heads, kvHeads, headSize, bits];
  const file = `prepared/checked/fastest-${fingerprint([runtime.processor, ownKernels.device, shape])}`;
  async function remembered(): Promise<Runtime | undefined> {
    const source = await store.open(file);
    const name = source && (await readText(source));
    return [runtime, ownKernels!].find(({ backend }) => backend === name);
  }
  // A cache that knows the winner may be read-only, and is not locked.
  const known = await remembered();
  if (known) return known;
  watch.onProgress?.({ label: 'Finding the fastest backend', unit: 'items', done: 0, total: 0 });
  const release = await store.lock(file, { wait: true, signal: watch.signal });
  try {
    const racedMeanwhile = await remembered();
    if (racedMeanwhile) return racedMeanwhile;
    const [ours, theirs] = await timed(config, bits, [ownKernels, runtime]);
    const fastest = ours! > MARGIN * theirs! ? runtime : ownKernels;
    await store.write(file, new TextEncoder().encode(fastest.backend));
    return fastest;
  } catch (error) {
    watch.signal?.throwIfAborted();
    if (isProgramFault(error)) throw error;
    // Loading the model meets the same failure, and tells of it.
    return ownKernels;
  } finally {
    await release();
  }
}
