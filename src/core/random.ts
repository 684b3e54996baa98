import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { xoroshiro128plusFromState } from 'pure-rand/generator/xoroshiro128plus';
import { hashOf } from './hash.ts';

/** Gives numbers in [0, 1). */
export type Random = () => number;

/** Equal keys give equal streams, and keys that differ at all give unrelated ones. */
export function seededRandom(...key: (string | number)[]): Random {
  const hash = hashOf(JSON.stringify(key));
  const state = [0, 8, 16, 24].map((at) => parseInt(hash.slice(at, at + 8), 16) | 0);
  const generator = xoroshiro128plusFromState(state);
  return () => uniformFloat64(generator);
}

export function shuffled<T>(items: readonly T[], random: Random): T[] {
  const result = [...items];
  for (let i = result.length - 1; i > 0; i--) {
    const j = Math.floor(random() * (i + 1));
    [result[i], result[j]] = [result[j]!, result[i]!];
  }
  return result;
}

export function standardNormal(random: Random): number {
  return Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
}

/** Reservoir sampling: a uniform sample of a stream of unknown length, the same on every run. */
export function reservoir<T>(size: number): { items: T[]; offer(item: T): void } {
  const random = seededRandom('reservoir');
  const items: T[] = [];
  let seen = 0;
  return {
    items,
    offer(item) {
      const place = ++seen <= size ? seen - 1 : Math.floor(random() * seen);
      if (place < size) items[place] = item;
    },
  };
}
