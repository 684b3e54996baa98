import type { Transformer } from '../transformer.ts';
import { type Cached, capacityFor, type Sequence, sharedLength, cacheBytes } from './sequence.ts';

/** Every new job searches all entries. */
const MAX_ENTRIES = 256;

/** Finished sequences, each with a KV cache of its own, least recently used first. */
export class PrefixCache {
  private entries: Cached[] = [];

  constructor(private readonly transformer: Transformer) {}

  /** The longest start of `sequence`, up to `limit` tokens, that is here or among `others`. */
  longest(sequence: Sequence, limit: number, others: Cached[]): Cached | undefined {
    let best: Cached | undefined;
    let bestLength = 0;
    for (const entry of [...others, ...this.entries]) {
      const length = sharedLength(sequence, entry.sequence, Math.min(limit, entry.length));
      if (length > 0 && length >= bestLength) [best, bestLength] = [entry, length];
    }
    if (best && this.entries.includes(best))
      this.entries = [...this.entries.filter((entry) => entry !== best), best];
    return best && { ...best, length: bestLength };
  }

  /** Keeps a copy, in place of the entries that it extends. */
  save(cached: Cached): void {
    const { sequence, length } = cached;
    if (length === 0 || this.longest(sequence, length, [])?.length === length) return;
    this.drop(
      (entry) => sharedLength(sequence, entry.sequence, Math.min(length, entry.length)) === entry.length,
    );
    const cache = this.transformer.allocate(1, capacityFor(this.transformer, length));
    cache.copyRow(0, cached.cache, cached.row, length);
    this.entries.push({
      sequence: { ids: sequence.ids.slice(0, length), steer: sequence.steer },
      length,
      cache,
      row: 0,
    });
  }

  shrinkTo(bytes: number): void {
    let used = this.entries.reduce((sum, { cache }) => sum + cacheBytes(this.transformer, cache), 0);
    while (this.entries.length > MAX_ENTRIES || used > Math.max(0, bytes)) {
      const { cache } = this.entries.shift()!;
      used -= cacheBytes(this.transformer, cache);
      cache.free();
    }
  }

  private drop(isDropped: (entry: Cached) => boolean): void {
    const dropped = this.entries.filter(isDropped);
    this.entries = this.entries.filter((entry) => !dropped.includes(entry));
    for (const { cache } of dropped) cache.free();
  }
}
