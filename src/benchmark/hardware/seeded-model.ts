/** Checkpoints of any size that come from a seed, about as fast as a disk takes them. */
import { memoize } from 'es-toolkit/function/memoize';
import type { Chat } from '../../core/chat.ts';
import type { ModelInfo } from '../../core/model-info.ts';
import { seededRandom } from '../../core/random.ts';
import { madeUpTensors } from '../../gpu/check/probes.ts';
import { openTransformer } from '../../gpu/open-transformer.ts';
import type { Runtime } from '../../gpu/runtimes/runtime.ts';
import { createEngine, type LoadedEngine } from '../../gpu/schedule/engine.ts';
import { decoderWeights } from '../../gpu/weights/decoder.ts';
import { prepare, type Prepared } from '../../gpu/weights/prepare.ts';
import type { Repository } from '../../io/repository.ts';
import type { Store } from '../../io/store.ts';
import { EMBEDDING, HEAD } from '../../models/architectures/table.ts';
import { pack, type Packed } from '../../models/packing.ts';
import type { Matrix, Tensors } from '../../models/tensors.ts';
import type { ModelStep } from './steps.ts';

const BLOCK = 32;
/** Rows are cut from a pool, which is rounded once. It holds twice the most that is read at a time. */
const POOL_VALUES = { small: 1 << 20, large: 1 << 22 };

function seededTensors({ name: seed, config, weights, large }: ModelStep): Tensors {
  const size = POOL_VALUES[large ? 'large' : 'small'];
  // This spread keeps the size of a product's input.
  const floatsFor = memoize((columns: number) => {
    const random = seededRandom(seed, columns);
    return new Float32Array(size).map(() => (2 * random() - 1) * Math.sqrt(3 / columns));
  });
  const packedFor = (bits: 4 | 8): ((columns: number) => Packed) =>
    memoize((columns: number) => pack(floatsFor(columns), { bits, block: BLOCK }));
  const pools = { 4: packedFor(4), 8: packedFor(8) };

  return madeUpTensors((name, rows, columns): Matrix => {
    if (rows === 1) {
      const random = seededRandom(seed, name);
      const middle = name.endsWith('bias') ? 0 : 1;
      const values = new Float32Array(columns).map(() => middle + random() - 0.5);
      return { name, rows, columns, readRows: async () => values };
    }
    /** `values` has `perBlock` items for each block of the pool. */
    function cut<T extends Float32Array | Uint8Array>(values: T, start: number, count: number): T {
      const [perBlock, blocks] = [values.length / (size / BLOCK), (count * columns) / BLOCK];
      const first = Math.floor(seededRandom(seed, name, start)() * (size / BLOCK - blocks));
      return values.subarray(first * perBlock, (first + blocks) * perBlock) as T;
    }
    const readRows: Matrix['readRows'] = async (start, count) => cut(floatsFor(columns), start, count);
    if (weights === 'f32') return { name, rows, columns, readRows };
    const bits = weights === 'q8' || name === (config.tiedHead ? EMBEDDING : HEAD) ? 8 : 4;
    async function read(start: number, count: number): Promise<Packed> {
      const { codes, scales } = pools[bits](columns);
      return { codes: cut(codes, start, count), scales: cut(scales, start, count) };
    }
    return { name, rows, columns, readRows, quantized: { packing: { bits, block: BLOCK }, read } };
  });
}

export function prepareSeeded(step: ModelStep, store: Store): Promise<Prepared> {
  const { name, config, weights } = step;
  return prepare(
    { repository: { name, revision: name } as Repository, weights, store },
    { paths: [], open: async () => seededTensors(step) },
    (tensors) => decoderWeights({ config }, weights, tensors),
  );
}

/** A token is a byte, and none ends a text. */
const BYTE_CHAT = { stopIds: [], encode: (text: string) => [...Buffer.from(text)] } as unknown as Chat;

/** Takes the runtime as it is: a fallback would hide its faults. */
export async function openSeeded(
  { name, config }: ModelStep,
  prepared: Prepared,
  runtime: Runtime,
): Promise<LoadedEngine> {
  const info = { ...config, name, backend: runtime.backend } as unknown as ModelInfo;
  return createEngine(info, BYTE_CHAT, await openTransformer(config, prepared, runtime), runtime.cacheBudget);
}
