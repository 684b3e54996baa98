import { LRUCache } from 'lru-cache';
import { unlessAborted } from './progress.ts';
import type { Call, Engine } from './engine.ts';
import { fingerprint } from './hash.ts';

/** `call` is the one that `compute` runs under. */
type Memo<T> = (engine: Engine, key: unknown, call: Call, compute: () => Promise<T>) => Promise<T>;

interface Kept<T extends object> {
  results: LRUCache<string, T>;
  /** Work under way. These never reject. */
  running: Map<string, Promise<unknown>>;
}

/**
 * Keeps the last `capacity` results for each engine. A caller waits for equal work that is under way, and
 * takes over if that fails, so that one caller's cancel never reaches another.
 */
export function engineMemo<T extends object>(capacity: number): Memo<T> {
  const byEngine = new WeakMap<Engine, Kept<T>>();

  return async (engine, key, { signal, priority = 'interactive' }, compute) => {
    const kept: Kept<T> = byEngine.get(engine) ?? {
      results: new LRUCache({ max: capacity }),
      running: new Map(),
    };
    byEngine.set(engine, kept);
    const { results, running } = kept;
    const id = fingerprint(key);
    // An interactive caller must not wait at a background call's pace.
    const lane = `${priority} ${id}`;

    function keep(result: T): T {
      results.set(id, result);
      return result;
    }

    while (!results.has(id) && running.has(lane)) await unlessAborted(running.get(lane)!, signal);
    if (results.has(id)) return results.get(id)!;
    const work = compute()
      .then(keep)
      .finally(() => running.delete(lane));
    running.set(
      lane,
      work.catch(() => undefined),
    );
    return work;
  };
}
