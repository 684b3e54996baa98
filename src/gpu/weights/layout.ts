import type { Weights } from '../../core/model-info.ts';
import type { Matrix } from '../../models/tensors.ts';
import { type Part, partEnd, rowBytes } from './manifest.ts';
import type { Packing } from '../../models/packing.ts';

/** WebGPU's default limit for one binding, so that most devices split nothing further. */
const MAX_PART_BYTES = 128 << 20;
const MAX_SHARD_BYTES = 256 << 20;
const BLOCK = 32;

/** A matrix to store. Its sources are stacked, so that one product serves several projections. */
export interface Wanted {
  name: string;
  sources: Matrix[];
  /** Sources that are quantized already stay as they are, except under f32. "kept" leaves floats alone too. */
  weights: Weights | 'kept';
}

/** Some rows of a source. */
export interface Slice {
  source: Matrix;
  start: number;
  count: number;
}

export interface Placed {
  name: string;
  part: Part;
  slices: Slice[];
}

function packingOf(source: Matrix, weights: Wanted['weights']): Packing | null {
  if (weights === 'f32') return null;
  if (source.quantized) return source.quantized.packing;
  if (weights === 'kept' || source.columns % BLOCK !== 0) return null;
  return { bits: weights === 'q8' ? 8 : 4, block: BLOCK };
}

function partsOf({ name, sources, weights }: Wanted): Placed[] {
  const placed: Placed[] = [];
  for (const source of sources) {
    const packing = packingOf(source, weights);
    const maxRows = Math.floor(MAX_PART_BYTES / rowBytes(source.columns, packing).values);
    for (let start = 0; start < source.rows;) {
      let last = placed.at(-1);
      if (
        !last ||
        last.part.rows === maxRows ||
        JSON.stringify(last.part.packing) !== JSON.stringify(packing)
      ) {
        last = { name, part: { rows: 0, columns: source.columns, packing, shard: 0, offset: 0 }, slices: [] };
        placed.push(last);
      }
      const count = Math.min(source.rows - start, maxRows - last.part.rows);
      last.slices.push({ source, start, count });
      last.part.rows += count;
      start += count;
    }
  }
  return placed;
}

/** Gives the parts of each shard. Groups share no shard, so that a runtime reads only those that it needs. */
export function layOut(groups: Wanted[][]): Placed[][] {
  const shards: Placed[][] = [];
  for (const group of groups) {
    let used = Infinity;
    for (const placed of group.flatMap(partsOf)) {
      if (used + partEnd(placed.part) > MAX_SHARD_BYTES) {
        shards.push([]);
        used = 0;
      }
      Object.assign(placed.part, { shard: shards.length - 1, offset: used });
      shards.at(-1)!.push(placed);
      used = partEnd(placed.part);
    }
  }
  return shards;
}
