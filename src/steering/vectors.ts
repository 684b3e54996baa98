import { f16round, getFloat16, setFloat16 } from '@petamoriken/float16';
import { range } from 'd3-array';
import type { Steer } from '../core/engine.ts';
import { UserError } from '../core/errors.ts';
import { layersOf } from '../core/layers.ts';
import type { ModelInfo } from '../core/model-info.ts';
import { type Random, standardNormal } from '../core/random.ts';
import type { Steering } from '../core/run.ts';
import type { Settings } from '../core/settings.ts';
import { fromBase64, toBase64 } from '../core/values.ts';

/** A Δ for each layer. */
export type Deltas = Float32Array[];

export function norm(vector: Float32Array): number {
  return Math.sqrt(dot(vector, vector));
}

export function dot(a: Float32Array, b: Float32Array): number {
  let total = 0;
  for (let at = 0; at < a.length; at++) total += a[at]! * b[at]!;
  return total;
}

export const minus = (a: Float32Array, b: Float32Array): Float32Array => a.map((value, at) => value - b[at]!);

/** Undefined where a vector has no direction. */
export function cosine(a: Float32Array, b: Float32Array): number | undefined {
  const lengths = norm(a) * norm(b);
  return lengths > 0 ? dot(a, b) / lengths : undefined;
}

export function meanVector(vectors: readonly Float32Array[]): Float32Array {
  return vectors[0]!.map((_, at) => vectors.reduce((sum, vector) => sum + vector[at]!, 0) / vectors.length);
}

/** A vector of zeros has no direction, and stays as it is. */
export function scaledTo(vector: Float32Array, length: number): Float32Array {
  const factor = length / (norm(vector) || 1);
  return vector.map((value) => value * factor);
}

/** Every direction is equally likely. */
export function randomDirection(size: number, random: Random): Float32Array {
  return Float32Array.from({ length: size }, () => standardNormal(random));
}

function finite(vector: Float32Array, fault: string): Float32Array {
  if (vector.every(Number.isFinite)) return vector;
  throw new UserError('non-finite', fault);
}

/** Δ is rounded before use, so that a link can carry it exactly. */
export function roundToF16(delta: Float32Array): Float32Array {
  return finite(
    delta.map(f16round),
    'Δ has a value that does not fit 16 bits (±65504). Try another layer or source.',
  );
}

/** h′ = h + α·Δ, for a reply to a prompt of `promptLength` tokens. `delta` has a row for each steered layer. */
export function steerOf(
  delta: Float32Array,
  settings: Pick<Settings, 'layer' | 'layers' | 'alpha' | 'positions'>,
  promptLength: number,
): Steer | Steer[] {
  const { alpha, positions } = settings;
  const scaled = finite(
    delta.map((value) => alpha * value),
    `α = ${alpha} is too large to compute with.`,
  );
  // The last prompt token is the one that predicts the first token of the reply.
  const from = positions === 'all' ? 0 : promptLength - 1;
  const layers = layersOf(settings);
  const steers = rowsOf(scaled, delta.length / layers.length).map((vector, at) => ({
    layer: layers[at]!,
    vector,
    from,
  }));
  return settings.layers ? steers : steers[0]!;
}

export const rowsOf = (matrix: Float32Array, width: number): Float32Array[] =>
  range(0, matrix.length, width).map((start) => matrix.slice(start, start + width));

/** Each row of `directions`, as long as that row of `lengths`. */
export function scaledLike(directions: Float32Array, lengths: Float32Array, width: number): Float32Array {
  const wanted = rowsOf(lengths, width).map(norm);
  return stacked(rowsOf(directions, width).map((row, at) => scaledTo(row, wanted[at]!)));
}

/** Vectors of one size, as the rows of a matrix. */
export function stacked(vectors: readonly Float32Array[]): Float32Array {
  const width = vectors[0]?.length ?? 0;
  const rows = new Float32Array(vectors.length * width);
  vectors.forEach((vector, row) => rows.set(vector, row * width));
  return rows;
}

/** Δ as text, for links and cases: little-endian float16 values in base64, with a full stop between layers. */
export function deltaToText(delta: Float32Array, width = delta.length): string {
  const rowText = (row: Float32Array): string => {
    const view = new DataView(new ArrayBuffer(2 * width));
    row.forEach((value, at) => setFloat16(view, 2 * at, value, true));
    return toBase64(new Uint8Array(view.buffer));
  };
  return rowsOf(delta, width).map(rowText).join('.');
}

export function carriedDelta(
  { delta = '' }: Steering,
  { name, hiddenSize }: ModelInfo,
  layers = 1,
): Float32Array {
  const views = delta.split('.').map((row) => new DataView(fromBase64(row).buffer));
  if (views.length !== layers || views.some(({ byteLength }) => byteLength !== 2 * hiddenSize))
    throw new UserError('bad-input', `The link's Δ does not fit ${name}.`);
  return roundToF16(
    stacked(
      views.map((view) =>
        Float32Array.from({ length: hiddenSize }, (_, at) => getFloat16(view, 2 * at, true)),
      ),
    ),
  );
}
