import { expect, it, vi } from 'vitest';
import type { Call, Engine } from '../../src/core/engine.ts';
import { engineMemo } from '../../src/core/memo.ts';

/** Callers of one key, whose work ends when `finish` is called or their own signal aborts. */
function setUp() {
  const [memo, engine] = [engineMemo<string>(2), {} as Engine];
  let finish!: () => void;
  const finished = new Promise<void>((resolve) => (finish = resolve));
  const compute = vi.fn(
    (name: string, { signal }: Call) =>
      new Promise<string>((resolve, reject) => {
        signal?.addEventListener('abort', () => reject(signal.reason));
        void finished.then(() => resolve(name));
      }),
  );
  const ask = (name: string, call: Call = {}) => memo(engine, 'key', call, () => compute(name, call));
  return { ask, compute, finish };
}

it('computes once for callers at the same time and later', async () => {
  const { ask, compute, finish } = setUp();
  const calls = [ask('first'), ask('second'), ask('third')];
  finish();
  expect([...(await Promise.all(calls)), await ask('later')]).toEqual(Array(4).fill('first'));
  expect(compute).toHaveBeenCalledTimes(1);
});

it('hands cancelled work to one of the callers that wait', async () => {
  const { ask, compute, finish } = setUp();
  const stop = new AbortController();
  const [first, ...others] = [ask('first', { signal: stop.signal }), ask('second'), ask('third')];
  stop.abort();
  await expect(first).rejects.toBe(stop.signal.reason);
  finish();
  expect(await Promise.all(others)).toEqual(['second', 'second']);
  expect(compute).toHaveBeenCalledTimes(2);
});

it('lets a caller that waits cancel at once, and the work go on', async () => {
  const { ask, compute, finish } = setUp();
  const stop = new AbortController();
  const [first, second] = [ask('first'), ask('second', { signal: stop.signal })];
  stop.abort();
  await expect(second).rejects.toBe(stop.signal.reason);
  await expect(ask('third', { signal: stop.signal })).rejects.toBe(stop.signal.reason);
  finish();
  expect(await first).toBe('first');
  expect(compute).toHaveBeenCalledTimes(1);
});

it('keeps an interactive caller from waiting for background work', async () => {
  const { ask, finish } = setUp();
  const calls = [ask('background', { priority: 'background' }), ask('interactive')];
  finish();
  expect(await Promise.all(calls)).toEqual(['background', 'interactive']);
});
