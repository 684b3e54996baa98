/** Δ as text, for links and cases: little-endian f16 values in base64. */
import { getFloat16, setFloat16 } from '@petamoriken/float16';
import { fromBase64, toBase64 } from '../core/values.ts';
import { UserError } from '../core/errors.ts';
import type { ModelInfo } from '../core/model-info.ts';
import type { Steering } from '../core/run.ts';
import { roundToF16 } from './vectors.ts';

export function deltaToText(delta: Float32Array): string {
  const view = new DataView(new ArrayBuffer(2 * delta.length));
  delta.forEach((value, at) => setFloat16(view, 2 * at, value, true));
  return toBase64(new Uint8Array(view.buffer));
}

export function carriedDelta({ delta = '' }: Steering, { name, hiddenSize }: ModelInfo): Float32Array {
  const view = new DataView(fromBase64(delta).buffer);
  if (view.byteLength !== 2 * hiddenSize)
    throw new UserError('bad-input', `The link's Δ does not fit ${name}.`);
  return roundToF16(Float32Array.from({ length: hiddenSize }, (_, at) => getFloat16(view, 2 * at, true)));
}
