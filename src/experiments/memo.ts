import type { Engine } from '../core/engine.ts';
import { fingerprint } from '../core/hash.ts';

type Memo<T> = (engine: Engine, key: unknown, compute: () => Promise<T>) => Promise<T>;

/**
 * Keeps the last `capacity` results for each engine. Results are kept rather than promises, so that
 * one caller's cancel never reaches another.
 */
export function engineMemo<T>(capacity: number): Memo<T> {
  const byEngine = new WeakMap<Engine, Map<string, T>>();
  return async (engine, key, compute) => {
    const results = byEngine.get(engine) ?? new Map<string, T>();
    byEngine.set(engine, results);
    const id = fingerprint(key);
    const result = results.get(id) ?? (await compute());
    results.delete(id);
    results.set(id, result);
    if (results.size > capacity) results.delete(results.keys().next().value!);
    return result;
  };
}
