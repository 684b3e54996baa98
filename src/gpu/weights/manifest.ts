import { sum } from 'd3-array';
import { z } from 'zod';
import { type Packing, unpack } from '../../models/packing.ts';
import type { Prepared } from './prepare.ts';

/** Prepared weights are a cache: a new version prepares them again. */
export const MANIFEST_VERSION = 1;

const partSchema = z.object({
  rows: z.int().positive(),
  columns: z.int().positive(),
  /** Null for f32. */
  packing: z
    .object({ bits: z.literal([4, 8]), block: z.int().positive(), offsets: z.boolean().optional() })
    .nullable(),
  shard: z.int().nonnegative(),
  offset: z.int().nonnegative(),
});
/** Consecutive rows of a matrix in one shard: their codes or floats, then any scales, then any offsets. */
export type Part = z.infer<typeof partSchema>;

export const manifestSchema = z.object({
  version: z.literal(MANIFEST_VERSION),
  /** For people: "HuggingFaceTB/SmolLM2-360M-Instruct, q8". */
  label: z.string(),
  shardBytes: z.array(z.int().nonnegative()),
  matrices: z.record(z.string(), z.array(partSchema)),
});
export type Manifest = z.infer<typeof manifestSchema>;

const ALIGNMENT = 64;

export function aligned(bytes: number): number {
  return Math.ceil(bytes / ALIGNMENT) * ALIGNMENT;
}

export function rowBytes(columns: number, packing: Packing | null): { values: number; scales: number } {
  if (!packing) return { values: 4 * columns, scales: 0 };
  return { values: (columns * packing.bits) / 8, scales: (4 * columns) / packing.block };
}

export function scalesOffset({ rows, columns, packing, offset }: Part): number {
  return offset + aligned(rows * rowBytes(columns, packing).values);
}

function scalesBytes({ rows, columns, packing }: Part): number {
  return aligned(rows * rowBytes(columns, packing).scales);
}

export function offsetsOffset(part: Part): number {
  return scalesOffset(part) + scalesBytes(part);
}

export function partEnd(part: Part): number {
  return offsetsOffset(part) + (part.packing?.offsets ? scalesBytes(part) : 0);
}

export const partBytes = (part: Part): number => partEnd(part) - part.offset;

export function storedBytes({ matrices }: Manifest, names: string[]): number {
  return sum(
    names.flatMap((name) => matrices[name]!),
    partBytes,
  );
}

export function shardName(index: number): string {
  return `shard-${index}.bin`;
}

/** Gives `count` rows from `start` on, as f32. */
export type RowReader = (start: number, count: number) => Float32Array<ArrayBuffer>;

/** Reads a part into memory as it is stored. */
export async function loadPart({ shards }: Prepared, part: Part): Promise<RowReader> {
  const { buffer, byteOffset } = await shards[part.shard]!.read(part.offset, partBytes(part));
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
