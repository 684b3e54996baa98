import { expect, test } from 'vitest';
import { z } from 'zod';
import { UserError } from '../../src/core/errors.ts';
import { memoryStore } from '../../src/io/memory-store.ts';
import { readLog } from '../../src/io/record-log-read.ts';
import { openLog } from '../../src/io/record-log.ts';
import { bytesSource, readText } from '../../src/io/source.ts';
import type { Store } from '../../src/io/store.ts';

const format = {
  kind: 'notes',
  version: 1,
  description: 'a log of notes',
  header: z.object({ seed: z.number() }),
  record: z.string(),
  identity: (header: object) => header,
};
const NOTES = ['one', 'τ → 😀', 'three\nlines'];
const WHOLE = `{"kind":"notes","version":1,"seed":1}\n${NOTES.map((note) => `${JSON.stringify(note)}\n`).join('')}`;
const encode = (text: string) => new TextEncoder().encode(text);
const contentOf = async (store: Store) => readText((await store.open('log'))!);

async function writeMissing(store: Store, seed = 1) {
  const seen: string[] = [];
  const log = await openLog(store, 'log', format, { seed }, () => (note) => seen.push(note));
  try {
    await Promise.all(NOTES.filter((note) => !seen.includes(note)).map((note) => log.append([note])));
  } finally {
    await log.close();
  }
  return seen;
}

test('a log cut at any byte resumes to the same bytes', async () => {
  for (let size = 0; size <= encode(WHOLE).length; size++) {
    const store = memoryStore();
    await store.write('log', encode(WHOLE).slice(0, size));
    expect(await writeMissing(store)).toEqual(NOTES);
    expect(await contentOf(store)).toBe(WHOLE);
  }
});

test('a whole last record counts without its line end', async () => {
  const seen: string[] = [];
  const source = bytesSource('log', encode(WHOLE.trimEnd()));
  const { tornBytes } = await readLog(source, format, () => (note) => seen.push(note));
  expect([seen, tornBytes]).toEqual([NOTES, 0]);
});

test('a disk that is full once, at any byte, leaves a log that resumes', async () => {
  for (let room = 0; room < encode(WHOLE).length; room++) {
    const store = memoryStore();
    let isFull = true;
    const append: Store['append'] = async (path) => {
      const file = await store.append(path);
      return Object.assign(Object.create(file), {
        async append(bytes: Uint8Array) {
          if (!isFull || file.size + bytes.length <= room) return file.append(bytes);
          isFull = false;
          await file.append(bytes.slice(0, room - file.size));
          throw new UserError('storage-full', 'The disk is full.');
        },
      });
    };
    await expect(writeMissing({ ...store, append })).rejects.toMatchObject({ code: 'storage-full' });
    await writeMissing(store);
    expect(await contentOf(store)).toBe(WHOLE);
  }
});

test.each([
  ['another job', WHOLE.replace('"seed":1', '"seed":2'), 'seed is 2 there and 1 now'],
  ['damage before the end', WHOLE.replace('"one"', '"one'), 'Line 2 of log is not valid JSON'],
  ['a later version', WHOLE.replace('"version":1', '"version":2'), 'Update thinktwice'],
  ['another file', 'question,answer', 'log is not a log of notes'],
])('%s is refused, and left as it is', async (_, content, message) => {
  const store = memoryStore();
  await store.write('log', encode(content));
  await expect(writeMissing(store)).rejects.toThrow(message);
  expect(await contentOf(store)).toBe(content);
  await store.lock('log');
});

test('a log has one writer', async () => {
  const store = memoryStore();
  await openLog(store, 'log', format, { seed: 1 }, () => () => {});
  await expect(writeMissing(store)).rejects.toMatchObject({ code: 'locked' });
});

test('sorted keys, Windows line ends, a byte-order mark and a record longer than a chunk are read', async () => {
  const long = 'x'.repeat(3e6);
  const seen: string[] = [];
  const sorted = WHOLE.replace(/.*/, '{"a":0,"kind":"notes","seed":1,"version":1}');
  const text = `\uFEFF${sorted}"${long}"\n\n`.replaceAll('\n', '\r\n');
  await readLog(bytesSource('log', encode(text)), format, () => (note) => seen.push(note));
  expect(seen).toEqual([...NOTES, long]);
});
