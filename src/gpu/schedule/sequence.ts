import type { Context, Steer } from '../../core/engine.ts';
import type { Slab, Transformer } from '../transformer.ts';

/** Steering with a key that is equal where layer and vector are. */
export interface KeyedSteer extends Steer {
  key: string;
}

export interface Sequence extends Context {
  steer?: KeyedSteer;
}

/** The keys and values of the first `length` tokens of a sequence, and where they are. */
export interface Cached {
  sequence: Sequence;
  length: number;
  slab: Slab;
  row: number;
}

/** How many of the first `limit` positions have equal ids and equal steering. */
export function sharedLength(a: Sequence, b: Sequence, limit: number): number {
  if (a.steer?.key !== b.steer?.key || a.steer?.from !== b.steer?.from) {
    limit = Math.min(limit, a.steer?.from ?? Infinity, b.steer?.from ?? Infinity);
  }
  let length = 0;
  while (length < limit && length < a.ids.length && a.ids[length] === b.ids[length]) length++;
  return length;
}

export function capacityFor({ capacityStep }: Transformer, tokens: number): number {
  return Math.ceil(tokens / capacityStep) * capacityStep;
}

export function slabBytes({ bytesPerToken }: Transformer, slab: Slab | undefined): number {
  return slab ? slab.rows * slab.capacity * bytesPerToken : 0;
}
