import type { Chat } from '../../core/chat.ts';
import type { Steer, Token } from '../../core/engine.ts';
import type { ModelInfo, Weights } from '../../core/model-info.ts';
import { seededRandom } from '../../core/random.ts';
import { memoryStore } from '../../io/memory-store.ts';
import type { Repository } from '../../io/repository.ts';
import { baseFrequencies, type ModelConfig } from '../../models/architectures/config.ts';
import type { BertConfig } from '../../models/bert-checkpoint.ts';
import { pack, type Packing, unpack } from '../../models/packing.ts';
import type { Matrix, Tensors } from '../../models/tensors.ts';
import { bertWeights, openBert } from '../bert/bert.ts';
import { openTransformer } from '../open-transformer.ts';
import type { Runtime } from '../runtimes/runtime.ts';
import { createEngine } from '../schedule/engine.ts';
import { decoderWeights } from '../weights/decoder.ts';
import type { WeightPlan } from '../weights/layout.ts';
import { prepare, type Prepared } from '../weights/prepare.ts';

/** Every form that a matrix can have. */
const PACKINGS: (Packing | null)[] = [
  { bits: 8, block: 32 },
  { bits: 4, block: 32 },
  { bits: 4, block: 32, offsets: true },
  { bits: 8, block: 16 },
  null,
];

function madeUp(name: string, rows: number, columns: number, packing: Packing | null): Matrix {
  // One word of the stream is stretched, since drawing each value would take longer than the check.
  let state = Math.floor(seededRandom(name)() * 2 ** 31);
  const next = (): number => (state = (Math.imul(state, 1664525) + 1013904223) | 0) / 2 ** 31;
  const floats = (count: number, middle: number, spread: number): Float32Array<ArrayBuffer> =>
    new Float32Array(count).map(() => middle + spread * next());
  const isNorm = /norm\.weight$/i.test(name);
  const values = isNorm ? floats(columns, 1, 0.5) : floats(rows * columns, 0, 2 / Math.sqrt(columns));
  if (!packing || rows === 1) return { name, rows, columns, readRows: async () => values };
  const packed = pack(values, packing);
  if (packing.offsets) packed.offsets = floats(packed.scales.length, 0, 0.05);
  return {
    name,
    rows,
    columns,
    readRows: async () => unpack(packed, packing),
    quantized: { packing, read: async () => packed },
  };
}

/** Keeps float matrices in f32: rounding a float matrix would move the answers away from the known ones. */
const keepFloats = (wanted: WeightPlan): WeightPlan =>
  wanted.sources.some(({ quantized }) => quantized) ? wanted : { ...wanted, weights: 'f32' };

/** A checkpoint that gives every tensor that is asked for, and has none that is optional. */
export function madeUpTensors(make: (name: string, rows: number, columns: number) => Matrix): Tensors {
  return {
    has: () => false,
    get(name, ...shape) {
      const [columns = 1, rows = 1] = shape.toReversed();
      return make(name, rows, columns);
    },
  };
}

/** Prepares tensors that come from no files. */
export function prepareInMemory(
  weights: Weights,
  tensors: Tensors,
  wanted: (tensors: Tensors) => WeightPlan[][],
): Promise<Prepared> {
  const repository = { name: 'check', revision: 'check' } as Repository;
  return prepare(
    { repository, weights, store: memoryStore() },
    { paths: [], open: async () => tensors },
    wanted,
  );
}

/** The same weights on every machine, for a model so small that each matrix is read whole. */
function prepareMadeUp(weights: Weights, wanted: (tensors: Tensors) => WeightPlan[][]): Promise<Prepared> {
  let made = 0;
  const tensors = madeUpTensors((name, rows, columns) => {
    const inTurn = rows === 1 ? null : PACKINGS[made++ % PACKINGS.length]!;
    // A gate and an up matrix of one form take the fused operator.
    return madeUp(name, rows, columns, /layers\.1\.mlp\.(gate|up)/.test(name) ? PACKINGS[1]! : inTurn);
  });
  return prepareInMemory(weights, tensors, (all) => wanted(all).map((group) => group.map(keepFloats)));
}

/** Figures by what they exercise. */
export type Answers = Record<string, number[]>;

const SHAPE = { layers: 2, heads: 2, hiddenSize: 128, mlpSize: 128, vocabSize: 256, normEpsilon: 1e-5 };
/** A prompt that is longer than the longest chunk. */
const IDS = Array.from({ length: 150 }, (_, i) => (i * i * 7 + i) % SHAPE.vocabSize);

function steer(layer: number, from: number): Steer {
  return { layer, from, vector: Float32Array.from({ length: SHAPE.hiddenSize }, (_, i) => (i % 5) - 2) };
}

async function probeLlama(headSize: number, runtime: Runtime, weights: Weights): Promise<Answers> {
  const context = {
    contextLength: 256,
    trainedContext: 256,
    ropeTheta: 1000,
    ropeFrequencies: baseFrequencies(1000, headSize),
  };
  const config: ModelConfig = {
    ...SHAPE,
    ...context,
    architecture: 'llama',
    kvHeads: 1,
    headSize,
    tiedHead: false,
  };
  const prepared = await prepareMadeUp(weights, (tensors) =>
    decoderWeights({ config, quantization: 'mixed' }, weights, tensors),
  );
  const info = { ...config, name: 'The device check', backend: runtime.backend } as unknown as ModelInfo;
  const transformer = await openTransformer(config, prepared, runtime);
  const engine = createEngine(info, { stopIds: [] } as unknown as Chat, transformer, runtime.cacheBudget);
  try {
    const [prompt] = await engine.score({ ids: IDS.slice(0, 122), steer: steer(0, 135) }, [IDS.slice(122)]);
    // Each of these is one token beyond what is cached, so they step together.
    const rows = [3, 40, 100, 130].map((length, row) => ({
      ids: [...IDS.slice(0, length), 1],
      steer: row % 2 ? steer(row >> 1, length) : undefined,
    }));
    const batch = await Promise.all(rows.map((row) => engine.score(row, [[2]])));
    const single = { ids: IDS.slice(0, 70) };
    const step: number[] = [];
    for await (const { id, entropy, top } of engine.generate(single, { maxTokens: 1 })) {
      step.push(entropy, ...top.map(({ logp }) => logp), ...(await engine.score(single, [[id]])).flat());
    }
    // A GPU replays the third and later of these from a recording. They are held to a chunk, as a near tie may go either way.
    const steered = { ids: IDS.slice(0, 50), steer: steer(0, 49) };
    const tokens: Token[] = [];
    for await (const token of engine.generate(steered, { maxTokens: 5 })) tokens.push(token);
    const [scored] = await engine.score(steered, [tokens.map(({ id }) => id)]);
    const pooled = await engine.pool({ ids: IDS }, [60, 70]);
    return {
      'a long prompt': prompt!,
      'a steered batch': batch.flat(2),
      'a single step': step,
      'repeated steps': tokens.map(({ surprisal }, i) => Math.abs(surprisal + scored![i]!)),
      'hidden states': pooled.flatMap(({ mean }) => [...mean.subarray(0, 4)]),
    };
  } finally {
    await engine.dispose();
  }
}

async function probeBert(runtime: Runtime, weights: Weights): Promise<Answers> {
  const config: BertConfig = {
    ...SHAPE,
    positions: 64,
    segments: 2,
    maxTokens: 64,
    pooling: 'mean',
    labels: ['a', 'b'],
    multiLabel: true,
  };
  const bert = await openBert(
    config,
    await prepareMadeUp(weights, (tensors) => bertWeights(config, weights, tensors)),
    runtime,
  );
  try {
    const { embedding, logits } = await bert.run(IDS.slice(0, 40));
    return { 'an encoder': [...embedding.subarray(0, 16), ...logits] };
  } finally {
    await bert.dispose();
  }
}

/** Tiny models that use every operator and path. Attention kernels differ by head size. */
export const PROBES = {
  llama64: (runtime: Runtime, weights: Weights) => probeLlama(64, runtime, weights),
  llama128: (runtime: Runtime, weights: Weights) => probeLlama(128, runtime, weights),
  bert: probeBert,
};
export type Probe = keyof typeof PROBES;
