import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { isSameCheckpoint, isSameModel, type ModelInfo, modelKey } from '../../src/core/model-info.ts';
import { methodsDesign } from '../../src/eval/plans.ts';
import { readStudies } from '../../src/eval/read.ts';
import { preparedFolder } from '../../src/gpu/weights/prepare.ts';
import { fixedRepository } from '../../src/io/repository.ts';
import { memoryStore } from '../../src/io/memory-store.ts';
import { bytesSource } from '../../src/io/source.ts';
import { openCheckpoint } from '../../src/models/checkpoint.ts';
import { openTagged } from '../../src/models/gguf/choose.ts';
import { makePairs } from '../../src/steering/pairs/make.ts';
import { openPairs } from '../../src/steering/pairs/pair-set.ts';
import { calibrate, findTau } from '../../src/utd/calibration.ts';
import { calibrationStore, SHIPPED_CALIBRATIONS } from '../../src/utd/calibration-store.ts';
import { numberedQuestions, scriptedLab, scriptedStudy } from '../support/scripted-study.ts';

function open(name: string, paths: string[]) {
  const sources = new Map(paths.map((path) => [path, bytesSource(path, new Uint8Array(1))]));
  return openTagged(name, async (id) => fixedRepository(id, 'r', sources));
}
const FILES = ['base-Q8_0.gguf', 'tuned-Q8_0.gguf', 'base-Q4_0.gguf'];
const loaded = async (name: string, paths = FILES) => ({
  ...(await openCheckpoint(await open(name, paths))).origin,
  weights: 'Q8_0',
});
/** As release 0.1.0 stored it. */
const released = (name: string) => ({ name, revision: 'r', weights: 'Q8_0' });

const [base, tuned] = [await loaded('m:base-Q8_0'), await loaded('m:tuned-Q8_0')];
const labOf = (info: Partial<ModelInfo>) => scriptedLab({ info });

test('a key tells files apart, however their tags are spelled', async () => {
  expect(modelKey(base)).not.toBe(modelKey(tuned));
  expect(modelKey(await loaded('m:TUNED-q8_0.gguf'))).toBe(modelKey(tuned));
  expect(modelKey(await loaded('m:Q4_0'))).toBe(modelKey(await loaded('m:base-Q4_0')));
  expect(modelKey(await loaded('m:F16', ['a-f16.gguf']))).toBe(modelKey(await loaded('m', ['a-f16.gguf'])));
  const folders = ['base/m-Q8_0.gguf', 'tuned/m-Q8_0.gguf'];
  await expect(loaded('m', folders)).rejects.toThrow('one of base/m-Q8_0, tuned/m-Q8_0');
  expect((await loaded('m:tuned/m-Q8_0', folders)).file).toBe('tuned/m-Q8_0');
});

test.each([
  ['m:base-Q8_0', 'm:base-Q8_0', FILES, true],
  ['m:base-Q8_0', 'm:tuned-Q8_0', FILES, false],
  ['m:q4_0', 'm:base-Q4_0', FILES, true],
  ['m:base-Q4_0.gguf', 'm:Q4_0', FILES, true],
  ['m:F16', 'm:BF16', ['a-f16.gguf', 'a-bf16.gguf'], false],
  ['m', 'm:F16', ['a-f16.gguf', 'model.safetensors'], false],
  ['m', 'm:F16', ['a-f16.gguf'], true],
  ['m:F16', 'm', ['a-f16.gguf'], true],
])('a released record of %s and the model %s, among %j, are one: %s', async (old, name, paths, isSame) => {
  const model = await loaded(name, paths);
  expect([isSameModel(released(old), model), isSameModel(model, released(old))]).toEqual([isSame, isSame]);
});

test('precisions of one model are one checkpoint', async () => {
  const smaller = await loaded('m:Q4_0');
  expect([base, tuned].map((model) => isSameCheckpoint(smaller, model))).toEqual([true, false]);
});

test('prepared weights keep their folder, and long names that end alike get one each', async () => {
  const folderOf = async (name: string, paths: string[]) =>
    preparedFolder({ repository: await open(name, paths), weights: 'q8', store: memoryStore() });
  expect(await folderOf('m:base-Q8_0', FILES)).toBe('prepared/q8-m_base-Q8_0-edf0f95e899c0722');
  const stems = ['base', 'tuned'].map((start) => `${start}-${'x'.repeat(60)}-Q8_0`);
  const paths = stems.map((stem) => `${stem}.gguf`);
  expect(await folderOf(`m:${stems[0]}`, paths)).not.toBe(await folderOf(`m:${stems[1]}`, paths));
});

const design = methodsDesign(labOf(base).settings, ['vanilla']);
const firsts = [
  ['today', base],
  ['by the release', released('m:base-Q8_0')],
] as const;

test.each(firsts)('a log written %s is resumed, reused and merged only by its own file', async (_, first) => {
  const { store } = await scriptedStudy(design, { lab: labOf(first) });
  const log = (await store.open('log'))!;
  await expect(scriptedStudy(design, { lab: labOf(tuned), store })).rejects.toThrow(
    'model.file is "base-Q8_0" there and "tuned-Q8_0" now',
  );
  await scriptedStudy(design, { lab: labOf(base), store });
  expect((await store.open('log'))!.size).toBe(log.size);

  for (const [model, asked, studies] of [
    [base, 0, 1],
    [tuned, 12, 2],
  ] as const) {
    const prompts: string[] = [];
    const lab = scriptedLab({ info: model, reply: (prompt) => (prompts.push(prompt), 'The answer is 7.') });
    const made = await scriptedStudy(design, { lab, options: { reuse: [log] } });
    expect(prompts).toHaveLength(asked);
    expect(await readStudies([log, (await made.store.open('log'))!])).toHaveLength(studies);
  }
});

test.each(firsts)('a calibration made %s serves only its own file', async (_, first) => {
  const calibrations = calibrationStore(memoryStore(), async () =>
    readFileSync(`public/${SHIPPED_CALIBRATIONS}`, 'utf8'),
  );
  const { settings } = labOf(first);
  const dataset = { name: 'sums', questions: numberedQuestions(5) };
  await calibrate({ ...labOf(first), calibrations }, settings, { dataset });
  const found = [base, tuned, released('m')].map((info) =>
    findTau({ ...labOf(info), calibrations }, settings),
  );
  expect((await Promise.all(found)).map(Boolean)).toEqual([true, false, false]);
});

test.each(firsts)('pairs made %s are resumed and joined only by their own file', async (_, first) => {
  const store = memoryStore();
  const job = { settings: labOf(first).settings, dataset: { name: 'sums', questions: numberedQuestions(2) } };
  const make = (info: Partial<ModelInfo>, folder: string) => makePairs(labOf(info), store, folder, job, {});
  await make(first, 'first');
  await make(base, 'first');
  await expect(make(tuned, 'first')).rejects.toThrow('model.file');
  await make(base, 'base');
  await make(tuned, 'tuned');
  const joined = (other: string) => openPairs(['first', other].map((folder) => ({ store, folder })));
  expect((await joined('base')).pairs).toHaveLength(2);
  await expect(joined('tuned')).rejects.toThrow('model.file');
});
