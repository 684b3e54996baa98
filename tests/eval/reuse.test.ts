import { expect, test, vi } from 'vitest';
import type { Settings } from '../../src/core/settings.ts';
import { mergedLog } from '../../src/eval/merge.ts';
import { type Design, methodsDesign } from '../../src/eval/plans.ts';
import { readRun, readStudies } from '../../src/eval/read.ts';
import { exportReport } from '../../src/report/export.ts';
import { buildReport } from '../../src/report/report.ts';
import type { ByteSource } from '../../src/io/source.ts';
import { numberedQuestions, reply, scriptedLab, scriptedStudy } from '../support/scripted-study.ts';

const { settings } = scriptedLab({}, { halt: 'end' });
const design = methodsDesign(settings, ['vanilla', 'always', 'utd', 'steer']);
const odd = { name: 'sums', questions: numberedQuestions(12).filter((_, at) => at % 2 === 1) };

const { store } = await scriptedStudy(design, {}, { dataset: odd });
const smaller = (await store.open('log'))!;
await store.write('shipped', mergedLog((await readStudies([smaller]))[0]!, true));
const shipped = (await store.open('shipped'))!;

async function reusing(
  source: ByteSource,
  wanted: Design,
  { info = {}, dataset = undefined as typeof odd | undefined } = {},
) {
  const spy = vi.fn(reply);
  const lab = scriptedLab({ reply: spy, info });
  const made = await scriptedStudy(wanted, { lab, options: { reuse: [source] } }, dataset && { dataset });
  const asked = new Set(spy.mock.calls.map(([prompt]) => Number(/#(\d+)#/.exec(prompt)![1])));
  return { ...made, calls: spy.mock.calls, asked: [...asked].sort((a, b) => a - b) };
}

test.each([
  ['a log', smaller],
  ['a log without text', shipped],
])('a larger sample takes its runs from %s, and reports what a fresh job does', async (_, source) => {
  const { study, asked } = await reusing(source, design);
  expect(asked).toEqual([0, 2, 4, 6, 8, 10]);
  const fresh = await scriptedStudy(design);
  expect(exportReport(buildReport([study]), 'csv')).toBe(exportReport(buildReport([fresh.study]), 'csv'));
});

test('only the runs that came without text lack it', async () => {
  const made = await reusing(shipped, design);
  const opened = (await readStudies([(await made.store.open('log'))!]))[0]!;
  const runOf = (index: number) => readRun(opened, opened.study.results.get('vanilla')!.get(index)!);
  expect((await runOf(0)).phases[0]!.text).toBe('The answer is 8.');
  await expect(runOf(1)).rejects.toThrow('without its texts');
});

test.each<[Settings['method'], Partial<Settings>, boolean]>([
  ['vanilla', { alpha: 3, tau: 1, protocol: 'trained' }, true],
  ['vanilla', { maxTokens: 99 }, false],
  ['vanilla', { system: 'Be brief.' }, false],
  ['always', { tau: 1, halt: 'now' }, true],
  ['always', { signal: 'entropy' }, false],
  ['utd', { tau: 1 }, false],
  ['steer', { window: 3 }, true],
  ['steer', { alpha: 3 }, false],
  ['steer', { source: 'random' }, false],
])('%s with %o is reused: %s', async (method, change, isReused) => {
  const { asked } = await reusing(smaller, methodsDesign({ ...settings, ...change }, [method]), {
    dataset: odd,
  });
  expect(asked).toHaveLength(isReused ? 0 : 6);
});

test('runs with belief serve a job without it, but not the other way round', async () => {
  const [plain, withBelief] = [false, true].map((belief) =>
    methodsDesign({ ...settings, belief }, ['vanilla']),
  );
  const read = await reusing(smaller, withBelief, { dataset: odd });
  expect(read.asked).toHaveLength(6);
  const source = await read.store.open('log');
  expect((await reusing(source, plain, { dataset: odd })).asked).toEqual([]);

  const { study } = await reusing(source, methodsDesign(settings, ['vanilla', 'cot']), { dataset: odd });
  const { rows } = buildReport([study]).tables.find(({ id }) => id === 'belief');
  expect(rows.map(({ labels }) => labels)).toEqual([['vanilla']]);
});

test.each([{ revision: 'other' }, { weights: 'q4' }, { adapter: 'abc' }])(
  'a model with %o reuses nothing',
  async (info) => {
    expect((await reusing(smaller, design, { info, dataset: odd })).asked).toHaveLength(6);
  },
);

test('another trigger steers anew, but writes no vanilla answer again', async () => {
  const spy = vi.fn(reply);
  const lab = scriptedLab({ reply: spy });
  lab.trigger = { ...lab.trigger, hash: 'another' };
  const steer = methodsDesign(settings, ['steer']);
  const { study } = await scriptedStudy(steer, { lab, options: { reuse: [smaller] } }, { dataset: odd });
  expect(spy.mock.calls.map(([, { steer }]) => steer !== undefined)).toEqual(Array(6).fill(true));
  expect(buildReport([study]).studies[0]!.arms[0]!.initial!.value).toBe(4 / 6);
});

test('a run whose draft was stripped is made again', async () => {
  const { study, asked } = await reusing(shipped, methodsDesign(settings, ['utd']), { dataset: odd });
  expect(asked).toHaveLength(6);
  expect(study.drafts.get(0)!.signal).toHaveLength(16);
});
