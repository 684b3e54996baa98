import { seededRandom } from '../core/random.ts';

/** A uniform sample of a stream of unknown length, the same on every run. */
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
