import { setImmediate as tick } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { runJob } from '../../src/core/job.ts';

const groups = Array.from({ length: 10 }, (_, group) => [2 * group, 2 * group + 1]);
const options = { label: 'Working', concurrency: 3, finished: 5 };

test('runs each item once, a group in order, and no more than the limit at a time', async () => {
  const ended: number[] = [];
  const progress: number[] = [];
  let running = 0;
  let most = 0;
  const work = async (item: number) => {
    if (item % 2 === 1) expect(ended).toContain(item - 1);
    most = Math.max(most, ++running);
    await tick();
    running--;
    ended.push(item);
  };
  const result = await runJob(groups, work, { ...options, onProgress: ({ done }) => progress.push(done) });
  expect(result).toEqual({ stopped: false });
  expect(ended.sort((a, b) => a - b)).toEqual(groups.flat());
  expect(most).toBe(3);
  expect([progress[0], progress.at(-1)]).toEqual([5, 25]);
});

test('a stop is no error, and starts nothing more', async () => {
  const stop = new AbortController();
  const started: number[] = [];
  const work = async (item: number, signal: AbortSignal) => {
    started.push(item);
    await tick();
    stop.abort();
    signal.throwIfAborted();
  };
  expect(await runJob(groups, work, { ...options, signal: stop.signal })).toEqual({ stopped: true });
  expect(started).toEqual([0, 2, 4]);
});

test('an error cancels the other items and is thrown', async () => {
  const work = (item: number, signal: AbortSignal) =>
    new Promise<void>((_, reject) => {
      if (item === 2) reject(new Error('broken'));
      signal.addEventListener('abort', () => reject(signal.reason));
    });
  await expect(runJob(groups, work, options)).rejects.toThrow('broken');
});
