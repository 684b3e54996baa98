import { UserError } from '../../core/errors.ts';
import type { Placed } from './layout.ts';
import { aligned } from './manifest.ts';
import { pack } from './packing.ts';

/** How much of a checkpoint is in memory at once. */
const VALUES_PER_READ = 1 << 21;

export function bytesOf({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array {
  return new Uint8Array(buffer, byteOffset, byteLength);
}

export function allFinite(values: Float32Array): boolean {
  for (let i = 0; i < values.length; i++) if (!Number.isFinite(values[i])) return false;
  return true;
}

function padding(written: number): Uint8Array {
  return new Uint8Array(aligned(written) - written);
}

/** The bytes of a shard, a few rows at a time. */
export async function* shardBytes(shard: Placed[]): AsyncIterable<Uint8Array> {
  for (const { part, slices } of shard) {
    const step = Math.ceil(VALUES_PER_READ / part.columns);
    const scales = new Float32Array(part.packing ? (part.rows * part.columns) / part.packing.block : 0);
    let written = 0;
    let scalesFilled = 0;
    for (const { source, start, count } of slices) {
      for (let row = 0; row < count; row += step) {
        const values = await source.readRows(start + row, Math.min(step, count - row));
        const packed = part.packing && pack(values, part.packing);
        if (!allFinite(packed?.scales ?? values)) {
          throw new UserError('damaged-file', `The tensor ${source.name} holds a value that is not finite.`);
        }
        if (packed) scales.set(packed.scales, scalesFilled);
        scalesFilled += packed?.scales.length ?? 0;
        const bytes = packed?.codes ?? bytesOf(values);
        written += bytes.length;
        yield bytes;
      }
    }
    yield* [padding(written), bytesOf(scales), padding(scales.byteLength)].filter(({ length }) => length > 0);
  }
}
