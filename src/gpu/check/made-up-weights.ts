import type { Weights } from '../../core/model-info.ts';
import { seededRandom } from '../../core/random.ts';
import { memoryStore } from '../../io/memory-store.ts';
import type { Repository } from '../../io/repository.ts';
import { pack, type Packing, unpack } from '../../models/packing.ts';
import type { Matrix, Tensors } from '../../models/tensors.ts';
import type { Wanted } from '../weights/layout.ts';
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

/** Rounding a float matrix would move the answers away from the known ones. */
const keepFloats = (wanted: Wanted): Wanted =>
  wanted.sources.some(({ quantized }) => quantized) ? wanted : { ...wanted, weights: 'f32' };

/** Gives every tensor that is asked for, and has none that is optional. */
export function madeUpTensors(make: (name: string, rows: number, columns: number) => Matrix): Tensors {
  return {
    has: () => false,
    get(name, ...shape) {
      const [columns = 1, rows = 1] = shape.toReversed();
      return make(name, rows, columns);
    },
  };
}

/** For tensors that come from no files. */
export function prepareInMemory(
  weights: Weights,
  tensors: Tensors,
  wanted: (tensors: Tensors) => Wanted[][],
): Promise<Prepared> {
  const repository = { name: 'check', revision: 'check' } as Repository;
  return prepare(
    { repository, weights, store: memoryStore() },
    { paths: [], open: async () => tensors },
    wanted,
  );
}

/** The same weights on every machine, for a model so small that each matrix is read whole. */
export function prepareMadeUp(weights: Weights, wanted: (tensors: Tensors) => Wanted[][]): Promise<Prepared> {
  let made = 0;
  const tensors = madeUpTensors((name, rows, columns) => {
    const inTurn = rows === 1 ? null : PACKINGS[made++ % PACKINGS.length]!;
    // A gate and an up matrix of one form take the fused operator.
    return madeUp(name, rows, columns, /layers\.1\.mlp\.(gate|up)/.test(name) ? PACKINGS[1]! : inTurn);
  });
  return prepareInMemory(weights, tensors, (all) => wanted(all).map((group) => group.map(keepFloats)));
}
