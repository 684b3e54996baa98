import { describe, expect, test } from 'vitest';
import { UserError } from '../../src/core/errors.ts';
import { makePairs } from '../../src/steering/pairs/make.ts';
import { HELD_BYTES, openPairs } from '../../src/steering/pairs/pair-set.ts';
import { trainingData } from '../../src/steering/trigger/training-data.ts';
import { memoryStore } from '../../src/io/memory-store.ts';
import { floatTensor } from '../../src/io/safetensors.ts';
import { readText } from '../../src/io/source.ts';
import { safetensorsOf } from '../support/safetensors.ts';
import { numberedQuestions, scriptedLab } from '../support/scripted-study.ts';

const numberIn = (text: string) => Number(/#(\d+)#/.exec(text)![1]);

/** Of every 10 questions, first answers are wrong on 0–2, and reflections on 2–4. A reflection ends in the id 1000 + i. */
function reply(prompt: string) {
  const at = numberIn(prompt);
  if (!prompt.includes('The answer is')) return `The answer is ${at % 10 <= 2 ? 8 : 7}.`;
  return `The answer is ${at % 10 >= 2 && at % 10 <= 4 ? 8 : 7}. ${String.fromCodePoint(1000 + at)}`;
}

function pairs({
  count = 20,
  folder = 'p',
  store = memoryStore(),
  script = {},
  settings = {},
  job = {},
  options = {},
} = {}) {
  const lab = scriptedLab({ reply, ...script }, { pool: 'last', ...settings });
  const dataset = { name: 'sums', questions: numberedQuestions(count) };
  const made = makePairs(lab, store, folder, { dataset, settings: lab.settings, ...job }, options);
  return made.then((result) => ({ ...result, store, folder, lab }));
}

async function contentOf(...folders) {
  const set = await openPairs(folders);
  return {
    texts: set.pairs.map(({ text }) => text),
    layer: await set.readLayer(2, set.pairs),
    tally: set.tally,
  };
}

describe('making pairs', () => {
  test("counts the transitions, and stores each question's Δ at each layer", async () => {
    const made = await pairs({ count: 70 });
    const transitions = { 'wrong-right': 14, 'right-right': 35, 'right-wrong': 14, 'wrong-wrong': 7 };
    expect(made.tally).toEqual({ transitions, usable: 49, cutOff: 0, failed: 0 });
    const set = await openPairs([made]);
    expect([set.tally, set.notes, new Set(set.pairs.map(({ file }) => file)).size]).toEqual([
      made.tally,
      [],
      2,
    ]);
    for (const layer of [0, 3]) {
      const rows = await set.readLayer(layer, set.pairs);
      const wanted = set.pairs.map(({ text }) => (layer + 1) * (1000 + numberIn(text) - '.'.charCodeAt(0)));
      expect(set.pairs.map((_, row) => rows[8 * row])).toEqual(wanted);
    }
  });

  test('a stopped job, with a torn record, resumes to the same pairs', async () => {
    const stop = new AbortController();
    const onProgress = ({ done }) => done === 7 && stop.abort();
    const { store, stopped } = await pairs({ options: { signal: stop.signal, onProgress, concurrency: 1 } });
    expect(stopped).toBe(true);
    const log = await store.append('p/pairs.jsonl');
    await log.truncate(log.size - 5).then(() => log.close());
    expect((await openPairs([{ store, folder: 'p' }])).notes).toEqual([
      { code: 'unfinished', text: 'p is unfinished: it has 6 of its 20 questions.' },
    ]);

    const resumed = await pairs({ store });
    expect(resumed.lab.engine.calls.filter(({ kind }) => kind === 'generate')).toHaveLength(2 * 14);
    expect(await contentOf(resumed)).toEqual(await contentOf(await pairs()));
    await expect(pairs({ store, settings: { maxTokens: 99 } })).rejects.toThrow(
      'settings.maxTokens is 512 there and 99 now',
    );
  });

  test('shards add up to the whole, in any order, and repeats count once', async () => {
    const shards = await Promise.all(
      [3, 1, 2, 1].map((index) => pairs({ job: { shard: { index, count: 3 } } })),
    );
    expect(await contentOf(...shards)).toEqual(await contentOf(await pairs()));
    expect((await openPairs(shards)).notes).toEqual([
      { code: 'repeats', text: 'Pairs that repeat a question, and are left out: 7.' },
    ]);
    await expect(openPairs([shards[0], await pairs({ settings: { pool: 'mean' } })])).rejects.toThrow(
      /not made alike.*pool/,
    );
  });

  test('an empty answer fails its question, and a lost device stops the job with its pairs kept', async () => {
    const error = new UserError('device-lost', 'Gone.');
    const failing = (prompt) =>
      numberIn(prompt) === 1 ? '' : numberIn(prompt) === 5 ? { text: '', error } : reply(prompt);
    const store = memoryStore();
    await expect(pairs({ store, script: { reply: failing }, options: { concurrency: 1 } })).rejects.toThrow(
      'Gone.',
    );
    const { tally, pairs: kept } = await openPairs([{ store, folder: 'p' }]);
    expect([kept.length, tally.failed, tally.firstFailure]).toEqual([4, 1, expect.stringContaining('empty')]);
  });

  test('questions without a key are refused', async () => {
    const questions = numberedQuestions(3).map((question) => ({ ...question, answer: null }));
    await expect(pairs({ job: { dataset: { name: 'open', questions } } })).rejects.toThrow(
      'Use questions with an answer key',
    );
  });
});

describe('reading pairs', () => {
  test('reads a small file once, and a large one a layer at a time', async () => {
    const { store, folder } = await pairs();
    const readsAt = async (padding: number) => {
      const reads: number[] = [];
      const open = async (path: string) => {
        const source = (await store.open(path))!;
        if (!path.endsWith('.safetensors')) return source;
        const read = (offset: number, length: number) => (reads.push(length), source.read(offset, length));
        return { ...source, size: source.size + padding, read };
      };
      const set = await openPairs([{ store: { ...store, open }, folder }]);
      for (const layer of [0, 1, 2]) await set.readLayer(layer, set.pairs.slice(0, 1));
      return reads;
    };
    const [whole, ...more] = await readsAt(0);
    expect(more).toEqual([]);
    expect(Math.max(...(await readsAt(HELD_BYTES.file)))).toBeLessThan(whole / 2);
  });

  const layerOf = (rows: number, value: number) =>
    safetensorsOf([floatTensor('layer.2', [rows, 8], new Float32Array(rows * 8).fill(value))]);
  test.each([
    [undefined, /is missing/],
    [layerOf(20, NaN), /not finite/],
    [layerOf(3, 1), /has no row/],
    [layerOf(20, 1).subarray(0, 200), /cut short/],
    [safetensorsOf([]), /no vectors of width 8 for layer 2/],
  ])('damaged vectors are refused, case %#', async (content, message) => {
    const made = await pairs();
    const file = 'p/vectors-00000.safetensors';
    await (content ? made.store.write(file, content) : made.store.remove(file));
    await expect(contentOf(made)).rejects.toThrow(message);
  });

  test('only pairs that end right are trained on, and cut-off answers count', async () => {
    const made = await pairs({ settings: { maxTokens: 16 } });
    expect(made.tally).toMatchObject({ usable: 14, cutOff: 20 });
    const set = await openPairs([made]);
    const [all, half] = [trainingData(set), trainingData(set, { share: 0.5 })];
    expect([all.train.length, all.heldOut.length, half.train.length]).toEqual([11, 3, 6]);
    expect(new Set([...all.train, ...all.heldOut])).toEqual(
      new Set(set.pairs.filter(({ text }) => ![2, 3, 4].includes(numberIn(text) % 10))),
    );
    expect([half.heldOut, all.train]).toEqual([all.heldOut, expect.arrayContaining(half.train)]);
    expect(() => trainingData(set, { share: 0.1 })).toThrow('Use a larger share');
    expect(await readText((await made.store.open('p/pairs.jsonl'))!)).toContain('"transition":"wrong-wrong"');
  });

  test('8 usable pairs are enough, and 7 are not', async () => {
    expect(trainingData(await openPairs([await pairs({ count: 11 })])).train).toHaveLength(6);
    const few = await openPairs([await pairs({ count: 10 })]);
    expect(() => trainingData(few)).toThrow(/at least 8 .* there are 7 .*more questions/);
  });
});
