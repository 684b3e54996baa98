import { bytesOf, pack, type Packed, type Packing } from '../../models/packing.ts';
import { checkFinite, type Matrix } from '../../models/tensors.ts';
import type { Placed } from './layout.ts';
import { aligned } from './manifest.ts';

/** How much of a checkpoint is in memory at once. */
const VALUES_PER_READ = 1 << 21;

async function readAs(
  source: Matrix,
  packing: Packing | null,
  start: number,
  count: number,
): Promise<Partial<Packed> & Pick<Packed, 'codes'>> {
  if (packing)
    return source.quantized?.read(start, count) ?? pack(await source.readRows(start, count), packing);
  const values = await source.readRows(start, count);
  checkFinite(source, values);
  return { codes: bytesOf(values) };
}

/** The bytes of a shard, a few rows at a time. */
export async function* shardBytes(shard: Placed[]): AsyncIterable<Uint8Array> {
  let written = 0;
  const counted = (bytes: Uint8Array): Uint8Array => ((written += bytes.length), bytes);
  for (const { part, slices } of shard) {
    const step = Math.ceil(VALUES_PER_READ / part.columns);
    const perBlock = { scales: [] as Uint8Array[], offsets: [] as Uint8Array[] };
    for (const { source, start, count } of slices) {
      for (let row = 0; row < count; row += step) {
        const packed = await readAs(source, part.packing, start + row, Math.min(step, count - row));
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
