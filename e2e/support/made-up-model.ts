import type { Chat } from '../../src/core/chat.ts';
import type { ModelInfo } from '../../src/core/model-info.ts';
import { seededRandom } from '../../src/core/random.ts';
import type { Runtime } from '../../src/gpu/runtimes/runtime.ts';
import { madeUpTensors, prepareInMemory } from '../../src/gpu/check/probes.ts';
import { openOnnxTransformer } from '../../src/gpu/onnx/transformer.ts';
import { decoderWeights } from '../../src/gpu/weights/decoder.ts';
import { createEngine } from '../../src/gpu/schedule/engine.ts';
import type { Transformer } from '../../src/gpu/transformer.ts';
import { baseFrequencies } from '../../src/models/architectures/config.ts';
import { ARCHITECTURES } from '../../src/models/architectures/table.ts';
import { pack, type Packing } from '../../src/models/packing.ts';
import type { Matrix } from '../../src/models/tensors.ts';
import { extended } from '../../tests/support/extended-family.ts';

ARCHITECTURES.extended = extended;

const FORMS = {
  f32: null,
  q8: { bits: 8, block: 32 },
  q4: { bits: 4, block: 32 },
  offsets: { bits: 4, block: 32, offsets: true },
} satisfies Record<string, Packing | null>;

export interface MadeUpModel {
  form: keyof typeof FORMS;
  layers: number;
  vocabSize: number;
  architecture?: 'llama' | 'extended';
}

function madeUp(name: string, rows: number, columns: number, packing: Packing | null): Matrix {
  const random = seededRandom(name);
  // Rows repeat every 4,099, so a large vocabulary has equal logits far apart.
  const pattern = Float32Array.from({ length: 4099 }, () => (random() - 0.5) / 2);
  const readRows = async (start: number, count: number) =>
    new Float32Array(count * columns).map((_, i) => pattern[(start * columns + i) % pattern.length]);
  if (!packing || rows === 1) return { name, rows, columns, readRows };
  const read = async (start: number, count: number) => {
    const packed = pack(await readRows(start, count), packing);
    return { ...packed, offsets: packing.offsets ? packed.scales : undefined };
  };
  return { name, rows, columns, readRows, quantized: { packing, read } };
}

/** A narrow model with every matrix in one form. `wrap` may watch its passes. */
export async function openMadeUp(
  runtime: Runtime,
  { form, layers, vocabSize, architecture = 'llama' }: MadeUpModel,
  wrap = (transformer: Transformer) => transformer,
) {
  const config = {
    architecture,
    ropeInterval: 2,
    layers,
    vocabSize,
    hiddenSize: 64,
    mlpSize: 96,
    heads: 4,
    kvHeads: 2,
    headSize: 16,
    normEpsilon: 1e-5,
    tiedHead: true,
    contextLength: 2048,
    trainedContext: 2048,
    ropeTheta: 1000,
    ropeFrequencies: baseFrequencies(1000, 16),
  };
  const prepared = await prepareInMemory(
    'q8',
    madeUpTensors((name, rows, columns) => madeUp(name, rows, columns, FORMS[form])),
    (tensors) => decoderWeights({ config, quantization: form }, 'q8', tensors),
  );
  const info = { ...config, name: 'A made-up model', backend: runtime.backend } as unknown as ModelInfo;
  const transformer = wrap(await openOnnxTransformer(config, prepared, runtime));
  return createEngine(info, { stopIds: [] } as unknown as Chat, transformer, runtime.cacheBudget);
}
