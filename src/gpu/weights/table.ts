import { offsetsOffset, type Part, partEnd, rowBytes, scalesOffset } from './manifest.ts';
import { unpack } from '../../models/packing.ts';
import type { Prepared } from './prepare.ts';

/** Gives `count` rows from `start` on, as f32. */
export type RowReader = (start: number, count: number) => Float32Array<ArrayBuffer>;

/** Reads a part into memory as it is stored. */
export async function loadPart({ shards }: Prepared, part: Part): Promise<RowReader> {
  const { buffer, byteOffset } = await shards[part.shard]!.read(part.offset, partEnd(part) - part.offset);
  const width = rowBytes(part.columns, part.packing);
  return (start, count) => {
    const at = byteOffset + start * width.values;
    if (!part.packing) return new Float32Array(buffer, at, count * part.columns);
    const codes = new Uint8Array(buffer, at, count * width.values);
    const perBlock = (offset: number): Float32Array =>
      new Float32Array(
        buffer,
        byteOffset + offset - part.offset + start * width.scales,
        (count * width.scales) / 4,
      );
    const offsets = part.packing.offsets ? perBlock(offsetsOffset(part)) : undefined;
    return unpack({ codes, scales: perBlock(scalesOffset(part)), offsets }, part.packing);
  };
}

/** An embedding table. Looking rows up here spares every backend an operator and a very large binding. */
export async function loadTable(prepared: Prepared, name: string): Promise<(row: number) => Float32Array> {
  const parts = prepared.manifest.matrices[name]!;
  const readers = await Promise.all(parts.map((part) => loadPart(prepared, part)));
  return (row) => {
    let index = 0;
    while (row >= parts[index]!.rows) row -= parts[index++]!.rows;
    return readers[index]!(row, 1);
  };
}
