import { expect, onTestFinished, test, vi } from 'vitest';
import { pollWhileMapping, readsBackOnTimer } from '../../src/gpu/quirks/firefox-readback.ts';
import { asyncifyHazard } from '../../src/gpu/quirks/safari-asyncify.ts';
import { integratedGpuAdvice } from '../../src/gpu/quirks/windows-integrated-gpu.ts';
import { askToPersist, freeStorage } from '../../src/state/storage-quota.ts';

const AGENTS = {
  firefox: 'Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:157.0) Gecko/20100101 Firefox/157.0',
  windows: 'Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 Chrome/156.0.0.0 Safari/537.36',
  linux: 'Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 Chrome/156.0.0.0 Safari/537.36',
  safari: 'Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 Version/26.2 Safari/605.1.15',
  iphone:
    'Mozilla/5.0 (iPhone; CPU iPhone OS 26_2 like Mac OS X) AppleWebKit/605.1.15 CriOS/156.0 Safari/604.1',
};
const browsersWhere = (holds: (agent: string) => unknown) =>
  Object.entries(AGENTS).flatMap(([name, agent]) => (holds(agent) ? [name] : []));

test('each quirk applies to its own browsers only', () => {
  expect(browsersWhere(readsBackOnTimer)).toEqual(['firefox']);
  expect(browsersWhere((agent) => asyncifyHazard(agent, false))).toEqual(['safari', 'iphone']);
  expect(browsersWhere((agent) => asyncifyHazard(agent, true))).toEqual([]);
  expect(browsersWhere((agent) => integratedGpuAdvice(agent, 'intel'))).toEqual(['windows']);
  expect(browsersWhere((agent) => integratedGpuAdvice(agent, 'nvidia'))).toEqual([]);
});

test('a map that only a submit completes does complete, and the submits then end, also after a failure', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  let onSubmit = () => {};
  const buffer = {
    mapAsync: (mode: number) =>
      new Promise((resolve, reject) => (onSubmit = () => (mode ? resolve : reject)(mode))),
  };
  pollWhileMapping({ queue: { submit: () => onSubmit() } }, buffer);
  for (const [mode, status] of [
    [1, 'fulfilled'],
    [0, 'rejected'],
  ] as const) {
    const settled = Promise.allSettled([buffer.mapAsync(mode)]);
    await vi.advanceTimersByTimeAsync(5);
    expect(vi.getTimerCount()).toBe(0);
    expect(await settled).toMatchObject([{ status }]);
  }
});

const GIB = 2 ** 30;
const storageOf = (
  quota: number,
  usage: number,
  persisted = false,
  answer = new Promise<boolean>(() => {}),
) => ({
  estimate: async () => ({ quota: quota * GIB, usage: usage * GIB }),
  persisted: async () => persisted,
  persist: vi.fn(() => answer),
});

test("Chrome's capped estimate and Firefox's liftable one are no limit, and any other is", async () => {
  expect(await freeStorage(storageOf(13, 3))).toBeUndefined();
  expect(await freeStorage(storageOf(10, 3))).toBeUndefined();
  expect(await freeStorage(storageOf(10, 3, true))).toBe(7 * GIB);
  expect(await freeStorage(storageOf(5, 3))).toBe(2 * GIB);
});

test("a load waits for Firefox's question only where it needs a yes, and a no stops it", async () => {
  const ask = (bytes: number, storage, userAgent = AGENTS.firefox, signal = new AbortController().signal) =>
    askToPersist(bytes * GIB, signal, { storage, userAgent });
  const unanswered = storageOf(10, 3);
  await ask(0, unanswered);
  expect(unanswered.persist).not.toHaveBeenCalled();
  await ask(6, unanswered);
  expect(unanswered.persist).toHaveBeenCalledOnce();
  await expect(ask(8, unanswered, undefined, AbortSignal.abort())).rejects.toMatchObject({
    name: 'AbortError',
  });
  await ask(8, storageOf(10, 3, false, Promise.resolve(true)));
  const refusing = storageOf(10, 0, false, Promise.resolve(false));
  await expect(ask(12, refusing)).rejects.toMatchObject({ code: 'storage-full' });
  await ask(12, refusing, AGENTS.linux);
});
