import type { Weights } from '../../core/model-info.ts';
import { type ReadRoom, readRoomFor } from '../../io/safetensors.ts';
import { bytesOf, pack, type Packed, type Packing } from '../../models/packing.ts';
import { checkFinite, type Matrix } from '../../models/tensors.ts';
import { aligned, type Part, partEnd, rowBytes } from './manifest.ts';

/** WebGPU's default limit for one binding, so that most devices split nothing further. */
const MAX_PART_BYTES = 128 << 20;
const MAX_SHARD_BYTES = 256 << 20;
const BLOCK = 32;

/** A matrix to store. Its sources are stacked, so that one product serves several projections. */
export interface WeightPlan {
  name: string;
  sources: Matrix[];
  /** Sources that are quantized already stay as they are, except under f32. "kept" leaves floats alone too. */
  weights: Weights | 'kept';
}

/** Consecutive rows of a source matrix. */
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

function packingOf(source: Matrix, weights: WeightPlan['weights']): Packing | null {
  if (weights === 'f32') return null;
  if (source.quantized) return source.quantized.packing;
  if (weights === 'kept' || source.columns % BLOCK !== 0) return null;
  return { bits: weights === 'q8' ? 8 : 4, block: BLOCK };
}

function partsOf({ name, sources, weights }: WeightPlan): Placed[] {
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
export function layOut(groups: WeightPlan[][]): Placed[][] {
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

/** How much of a checkpoint is in memory at once. */
const VALUES_PER_READ = 1 << 20;

async function readAs(
  source: Matrix,
  packing: Packing | null,
  start: number,
  count: number,
  room: ReadRoom & { codes: Uint8Array },
): Promise<Partial<Packed> & Pick<Packed, 'codes'>> {
  if (packing)
    return (
      source.quantized?.read(start, count) ??
      pack(await source.readRows(start, count, room), packing, room.codes)
    );
  const values = await source.readRows(start, count, room);
  checkFinite(source, values);
  return { codes: bytesOf(values) };
}

/** The bytes of a shard, a few rows at a time. Each piece lasts until the next is asked for. */
export async function* shardBytes(shard: Placed[]): AsyncIterable<Uint8Array> {
  let written = 0;
  const counted = (bytes: Uint8Array): Uint8Array => ((written += bytes.length), bytes);
  const rowsPerRead = ({ rows, columns }: Part): number =>
    Math.min(rows, Math.ceil(VALUES_PER_READ / columns));
  const mostValues = Math.max(...shard.map(({ part }) => rowsPerRead(part) * part.columns));
  const room = { ...readRoomFor(mostValues), codes: new Uint8Array(mostValues) };
  for (const { part, slices } of shard) {
    const step = rowsPerRead(part);
    const perBlock = { scales: [] as Uint8Array[], offsets: [] as Uint8Array[] };
    for (const { source, start, count } of slices) {
      for (let row = 0; row < count; row += step) {
        const packed = await readAs(source, part.packing, start + row, Math.min(step, count - row), room);
        for (const kind of ['scales', 'offsets'] as const) {
          checkFinite(source, packed[kind]);
          if (packed[kind]) perBlock[kind].push(bytesOf(packed[kind]));
        }
        yield counted(packed.codes);
      }
    }
    for (const pieces of [[], perBlock.scales, perBlock.offsets]) {
      yield* pieces.map(counted);
      if (aligned(written) > written) yield counted(new Uint8Array(aligned(written) - written));
    }
  }
}
