import { readFileSync } from 'node:fs';
import { strToU8, unzipSync, zipSync } from 'fflate';
import { describe, expect, it } from 'vitest';
import { memoryStore } from '../../src/io/memory-store.ts';
import { readText } from '../../src/io/source.ts';
import type { Store } from '../../src/io/store.ts';
import { newReview } from '../../src/retrace/review.ts';
import {
  ARCHIVE_INDEX,
  archivedReviews,
  reviewTexts,
  writeArchive,
} from '../../src/worker/storage/archive.ts';
import { listDownloads, removeDownload } from '../../src/worker/storage/downloads.ts';
import { importArchive } from '../../src/worker/storage/import.ts';

type Files = Record<string, string>;

const OWN: Files = {
  'logs/run.jsonl': '{"n":1}\n'.repeat(50),
  'pairs/sums/pairs.jsonl': 'records',
  'pairs/sums/vectors-00000.safetensors': 'vectors',
  'triggers/ab12/déclencheur τ.safetensors': 'trigger',
  'calibrations/empty.json': '',
};
const label = (label: string) => JSON.stringify({ label });
const DOWNLOADS: Files = {
  'hub/models--a--big/blobs/1': 'x'.repeat(500),
  'prepared/q8-a_big-01/manifest.json': label('a/big, q8'),
  'prepared/q4-a_big-02/manifest.json': label('a/big + tuned, q4'),
  'prepared/f32-a_big-03/shard-0.bin': 'half',
  'hub/models--a--gguf/refs/main': 'y'.repeat(200),
  'prepared/q8-a_gguf_Q4_0-04/manifest.json': label('a/gguf:Q4_0, q8'),
  'prepared/q8-mine.gguf-05/manifest.json': label('mine.gguf, q8'),
  'prepared/q8-mine.gguf-05/description.json': '{"quantization":"Q5_1"}',
  'hub/datasets--a--big/blobs/2': 'rows',
  'embeddings/1/ab.safetensors': 'e',
};

async function storeOf(files: Files) {
  const store = memoryStore();
  for (const [path, text] of Object.entries(files)) await store.write(path, strToU8(text));
  return store;
}

async function contentOf(store: Store) {
  const files: Files = {};
  for (const { path } of await store.list('')) files[path] = await readText((await store.open(path))!);
  return files;
}

const fileOf = (content: Blob | Uint8Array) => new File([content as BlobPart], 'mine.zip');
const exported = async (files: Files) => fileOf(await writeArchive(await storeOf(files)));
const bytesOf = async (file: File) => new Uint8Array(await file.arrayBuffer());
const zipOf = (files: Files, level: 0 | 6 = 6) =>
  zipSync(Object.fromEntries(Object.entries(files).map(([path, text]) => [path, strToU8(text)])), { level });
const index = (files: [string, number][], version = 1) => ({
  [ARCHIVE_INDEX]: JSON.stringify({ version, files: files.map(([path, size]) => ({ path, size })) }),
});

describe('downloads', () => {
  it('are listed by where they came from', async () => {
    const listed = await listDownloads(await storeOf({ ...OWN, ...DOWNLOADS, 'prepared/checked/1': '' }));
    expect(listed).toMatchObject([
      { kind: 'model', name: 'a/big', forms: ['q4 with tuned', 'q8', 'unfinished'], bytes: 554 },
      { kind: 'model', name: 'a/gguf', forms: ['Q4_0'] },
      { kind: 'model', name: 'mine.gguf', forms: ['Q5_1'] },
      { kind: 'dataset', name: 'a/big', bytes: 4 },
      { kind: 'cache', bytes: 1 },
    ]);
  });

  it('are deleted one by one, and nothing else with them', async () => {
    const store = await storeOf({ ...OWN, ...DOWNLOADS });
    const [first, ...rest] = await listDownloads(store);
    await removeDownload(store, first);
    expect(await listDownloads(store)).toEqual(rest);
    for (const download of rest) await removeDownload(store, download);
    expect(await contentOf(store)).toEqual(OWN);
  });
});

describe('export and import', () => {
  it("move the user's own data alone, in a zip that another reader opens", async () => {
    const file = await exported({ ...OWN, ...DOWNLOADS, 'logs/half.jsonl.tmp': '{' });
    expect(Object.keys(unzipSync(await bytesOf(file))).sort()).toEqual(
      [...Object.keys(OWN), ARCHIVE_INDEX].sort(),
    );
    const store = memoryStore();
    expect(await importArchive(store, file)).toEqual({ added: 4, known: 0, renamed: [] });
    expect(await importArchive(store, file)).toEqual({ added: 0, known: 4, renamed: [] });
    expect(await contentOf(store)).toEqual(OWN);
  });

  it('carry reviews past the store', async () => {
    const [a, b] = ['a', 'b'].map((letter) => letter.repeat(16));
    const theirs = [
      { ...newReview('é.jsonl'), verdicts: { [a]: 'accept', [b]: 'accept' } },
      { ...newReview('other.jsonl'), verdicts: { [a]: 'reject' } },
    ];
    const file = fileOf(await writeArchive(await storeOf(OWN), {}, reviewTexts(theirs)));
    const store = memoryStore();
    await importArchive(store, file);
    expect(await contentOf(store)).toEqual(OWN);
    expect(await archivedReviews(file)).toEqual(theirs);
    const damaged = fileOf(await writeArchive(store, {}, { 'reviews/1.json': '{}' }));
    await expect(archivedReviews(damaged)).rejects.toThrow('reviews/1.json in mine.zip is not a review');
  });

  it('open a file of version 1', async () => {
    const store = memoryStore();
    await importArchive(store, fileOf(readFileSync('tests/fixtures/data-v1.zip')));
    expect(await contentOf(store)).toEqual(OWN);
  });

  it('keep both where a name is taken, and never mix two folders', async () => {
    const mine = { 'logs/run.jsonl': 'mine', 'pairs/sums/pairs.jsonl': 'RECORDS' };
    const [store, file] = [await storeOf(mine), await exported(OWN)];
    const { renamed } = await importArchive(store, file);
    const [log, pairs] = renamed.sort();
    expect(log).toMatch(/^logs\/run_imported_\w{6}\.jsonl$/);
    const content = await contentOf(store);
    expect(content).toMatchObject({
      ...mine,
      [log]: OWN['logs/run.jsonl'],
      [`${pairs}/pairs.jsonl`]: 'records',
      [`${pairs}/vectors-00000.safetensors`]: 'vectors',
    });
    expect(Object.keys(content)).toHaveLength(7);
    expect(await importArchive(store, file)).toMatchObject({ known: 4 });
  });

  it('add nothing where a log has gone on since', async () => {
    const later = { ...OWN, 'logs/run.jsonl': `${OWN['logs/run.jsonl']}{"n":2}\n` };
    const store = await storeOf(later);
    expect(await importArchive(store, await exported(OWN))).toEqual({ added: 0, known: 4, renamed: [] });
    expect(await contentOf(store)).toEqual(later);
  });

  it('finish an import that was cut off', async () => {
    const store = await storeOf({ 'pairs/sums/vectors-00000.safetensors': 'vectors' });
    await importArchive(store, await exported(OWN));
    expect(await contentOf(store)).toEqual(OWN);
  });

  it('open a file that was unpacked and packed again', async () => {
    const files = Object.entries(unzipSync(await bytesOf(await exported(OWN))));
    const folder = Object.fromEntries(files.map(([path, bytes]) => [path.normalize('NFD'), bytes]));
    const again = zipSync({ __MACOSX: { [`._${ARCHIVE_INDEX}`]: strToU8('?') }, 'My data': folder });
    const store = memoryStore();
    await importArchive(store, fileOf(again));
    expect(await contentOf(store)).toEqual(OWN);
  });

  const two = { 'logs/a': 'sound', 'logs/b': 'flipped' };
  const whole = zipOf(
    {
      ...two,
      ...index([
        ['logs/a', 5],
        ['logs/b', 7],
      ]),
    },
    0,
  );
  const flipped = Buffer.from(whole);
  flipped[flipped.indexOf('flipped')] ^= 1;
  it.each<[string, Uint8Array, RegExp]>([
    ['an empty file', new Uint8Array(), /no zip file/],
    ['a file cut short', whole.slice(0, -40), /cut short/],
    ['a flipped bit', flipped, /logs\/b in it is damaged/],
    ['another zip', zipOf(two), /has no thinktwice-data/],
    ['a later version', zipOf(index([], 2)), /Update thinktwice/],
    ['a missing file', zipOf(index([['logs/a', 5]])), /lacks logs\/a/],
    ['an edited file', zipOf({ ...two, ...index([['logs/a', 4]]) }), /was changed/],
    ['too much', zipOf(index([['logs/a', 9e9]])), /limits are 8.0 GB/],
    ['a model', zipOf({ 'hub/x': '1', ...index([['hub/x', 1]]) }), /no place for your data/],
    ['a way out', zipOf(index([['logs/../hub/x', 1]])), /no place for your data/],
    ['a way round', zipOf(index([['./hub/x', 1]])), /no place for your data/],
  ])('refuse %s, and write nothing', async (_name, bytes, message) => {
    const store = memoryStore();
    const refusal = { name: 'UserError', message: expect.stringMatching(message) };
    await expect(importArchive(store, fileOf(bytes))).rejects.toMatchObject(refusal);
    expect(await contentOf(store)).toEqual({});
  });
});
