import { expect, test } from 'vitest';
import { memoryStore } from '../../src/io/memory-store.ts';
import { readText } from '../../src/io/source.ts';
import { discard, emptyAbandoned, restore } from '../../src/worker/storage/bin.ts';
import { ownFiles } from '../../src/worker/storage/items.ts';

async function storeOf(files, store = memoryStore()) {
  for (const [path, text] of Object.entries<string>(files))
    await store.write(path, new TextEncoder().encode(text));
  return store;
}

const contentOf = async (store) =>
  Object.fromEntries(
    await Promise.all(
      (await store.list('')).map(async ({ path }) => [path, await readText(await store.open(path))]),
    ),
  );

const FILES = { 'logs/a.jsonl': 'log', 'pairs/p/pairs.jsonl': 'pairs', 'pairs/p/vectors-0.safetensors': 'v' };

test.each([
  ['logs/a.jsonl', 2],
  ['pairs/p', 1],
  [['logs/a.jsonl', 'names/a.jsonl.txt', 'pairs/p'], 0],
])('%s leaves the user’s data, and comes back whole', async (path, left) => {
  const store = await storeOf(FILES);
  const bin = await discard(store, path);
  expect(await ownFiles(store)).toHaveLength(left);
  await restore(store, bin);
  expect(await contentOf(store)).toEqual(FILES);
});

test('putting back replaces nothing that was made since', async () => {
  const store = await storeOf(FILES);
  const bin = await discard(store, 'logs/a.jsonl');
  await storeOf({ 'logs/a.jsonl': 'newer' }, store);
  await restore(store, bin);
  expect(await contentOf(store)).toEqual({ ...FILES, 'logs/a.jsonl': 'newer' });
});

test('only a bin of over an hour ago counts as abandoned', async () => {
  const store = await storeOf(FILES);
  const [old, recent] = [await discard(store, 'pairs/p', 0), await discard(store, 'logs/a.jsonl', 60_000)];
  await emptyAbandoned(store, 3_610_000);
  await expect(restore(store, old)).rejects.toThrow('too long ago');
  await restore(store, recent);
  expect(await contentOf(store)).toEqual({ 'logs/a.jsonl': 'log' });
});
