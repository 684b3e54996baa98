import { z } from 'zod';
import type { Packing } from '../../models/packing.ts';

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

export function shardName(index: number): string {
  return `shard-${index}.bin`;
}
