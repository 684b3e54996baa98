/** The most memory that each backend can ever give to the KV cache. */
import { formatBytes } from '../core/progress.ts';
import type { ModelConfig } from '../models/architectures/config.ts';
import type { Runtime } from './runtimes/runtime.ts';

export interface CacheLimit {
  bytes: number;
  /** For people: what sets the limit, and what would raise it. */
  holder: string;
  remedy: string;
}

export function wasmLimit(freeBytes: number): CacheLimit {
  return {
    bytes: freeBytes,
    holder: "wasm's memory",
    remedy: 'fewer bits, a smaller model or a backend other than wasm',
  };
}

/** A layer's keys are one buffer, and its values another. */
export function bufferLimit({ cacheBufferLimit = Infinity }: Runtime, { layers }: ModelConfig): CacheLimit {
  return {
    bytes: 2 * layers * cacheBufferLimit,
    holder: 'this GPU',
    remedy: 'a smaller model or another backend',
  };
}

/** Weights that fill the memory may be paged out, so the cache is never denied this share of it. */
const LEAST_SHARE = 1 / 8;

/** `copies` is how often a cache is in memory while it moves. */
export function memoryLimit({ memory = Infinity }: Runtime, weightBytes: number, copies: number): CacheLimit {
  return {
    bytes: Math.max(LEAST_SHARE * memory, (memory - weightBytes) / copies),
    holder: `this machine's memory of ${formatBytes(memory)}`,
    remedy: 'fewer bits, a smaller model or a machine with more memory',
  };
}

export function tightest(a: CacheLimit, b: CacheLimit): CacheLimit {
  return b.bytes < a.bytes ? b : a;
}
