import { describe, expect, test } from 'vitest';
import { UserError } from '../../src/core/errors.ts';
import { extendLog } from '../../src/eval/evaluate.ts';
import { mergedLog } from '../../src/eval/merge.ts';
import { methodsDesign, steeringDesign, thresholdsDesign } from '../../src/eval/plans.ts';
import { readRun, readStudies } from '../../src/eval/read.ts';
import type { Study } from '../../src/eval/study.ts';
import { memoryStore } from '../../src/io/memory-store.ts';
import { readText } from '../../src/io/source.ts';
import type { Store } from '../../src/io/store.ts';
import { runMethod } from '../../src/methods/run.ts';
import { exportReport } from '../../src/report/export.ts';
import { buildReport } from '../../src/report/report.ts';
import { thresholdPoint } from '../../src/report/thresholds.ts';
import { replayDrafts } from '../../src/utd/replay.ts';
import { numberedQuestions, reply, scriptedLab, scriptedStudy } from '../support/scripted-study.ts';

const { settings } = scriptedLab();
const design = methodsDesign(settings, ['vanilla', 'always', 'utd']);
const tablesOf = (study: Study) => exportReport(buildReport([study]), 'csv');
const read = async (store: Store, ...paths: string[]) =>
  readStudies(await Promise.all(paths.map(async (path) => (await store.open(path))!)));
const linesOf = async (store: Store) => (await readText((await store.open('log'))!)).split('\n').sort();

describe('resuming', () => {
  // The record log's own test cuts at every byte.
  test('a log cut in its last record ends up with every run once', async () => {
    const one = { dataset: { name: 'one', questions: numberedQuestions(1) } };
    const small = methodsDesign({ ...settings, maxTokens: 1, prompts: {} }, ['vanilla', 'wait']);
    const { store } = await scriptedStudy(small, {}, one);
    const [source, lines] = [(await store.open('log'))!, await linesOf(store)];
    const whole = await source.read(0, source.size);
    const lab = scriptedLab();
    for (let size = whole.length - 1; size > whole.lastIndexOf(10, -2); size -= 23) {
      await store.write('log', whole.slice(0, size));
      await scriptedStudy(small, { store, lab }, one);
      expect(await linesOf(store)).toEqual(lines);
    }
  });

  test('a stopped job goes on where it was, and a finished one runs nothing', async () => {
    const stop = new AbortController();
    const onProgress = ({ done }: { done: number }) => done === 10 && stop.abort();
    const { store, stopped } = await scriptedStudy(design, {
      options: { signal: stop.signal, onProgress, concurrency: 3 },
    });
    expect(stopped).toBe(true);
    await scriptedStudy(design, { store });
    expect(await linesOf(store)).toEqual(await linesOf((await scriptedStudy(design)).store));
    const lab = scriptedLab();
    await scriptedStudy(design, { store, lab });
    expect(lab.engine.calls).toEqual([]);
  });

  test.each([
    ['settings.maxTokens is 512 there and 9 now', { ...design, settings: { ...settings, maxTokens: 9 } }, {}],
    ['model.weights is "f32" there and "q4" now', design, { info: { weights: 'q4' as const } }],
    ['methods is "vanilla, always, utd" there and "cot" now', methodsDesign(settings, ['cot']), {}],
  ])('another job is refused: %s', async (message, other, script) => {
    const { store } = await scriptedStudy(design);
    await expect(scriptedStudy(other, { store, lab: scriptedLab(script) })).rejects.toThrow(message);
  });

  test('an edited question or another trigger is another job', async () => {
    const steered = methodsDesign(settings, ['steer']);
    const { store } = await scriptedStudy(steered);
    const questions = numberedQuestions(12).map((question, at) => ({
      ...question,
      answer: at === 5 ? '9' : '7',
    }));
    await expect(scriptedStudy(steered, { store }, { dataset: { name: 'sums', questions } })).rejects.toThrow(
      'questions.content',
    );
    const lab = scriptedLab();
    lab.trigger.hash = 'other';
    await expect(scriptedStudy(steered, { store, lab })).rejects.toThrow('inputs.trigger');
  });
});

describe('failures', () => {
  const failing = (code: UserError['code']) =>
    scriptedLab({
      reply: (prompt, ...rest) =>
        prompt.includes('#2#') && prompt.includes('Hmm.')
          ? { text: '', error: new UserError(code, 'No.') }
          : reply(prompt, ...rest),
    });

  test("a question's failure is counted, and is left out for every method", async () => {
    const { study } = await scriptedStudy(design, { lab: failing('context-full') });
    const { counts, arms } = buildReport([study]).studies[0]!;
    expect(counts).toEqual({ done: 34, failed: 2, planned: 36 });
    expect(arms.map(({ score, failures }) => [score!.n, failures])).toEqual([
      [11, []],
      [11, [2]],
      [11, [2]],
    ]);
  });

  test("the device's failure stops the job, and is tried again", async () => {
    const store = memoryStore();
    await expect(scriptedStudy(design, { store, lab: failing('device-lost') })).rejects.toMatchObject({
      code: 'device-lost',
    });
    const { study } = await scriptedStudy(design, { store });
    expect(buildReport([study]).studies[0]!.counts).toEqual({ done: 36, failed: 0, planned: 36 });
  });
});

describe('shards', () => {
  async function shards(second = design) {
    const { store } = await scriptedStudy(design, { path: 'a' }, { shard: { index: 1, count: 2 } });
    await scriptedStudy(second, { store, path: 'b' }, { shard: { index: 2, count: 2 } });
    return store;
  }

  test('merge to the tables of one run, in any order and however often given', async () => {
    const store = await shards();
    const [merged, ...others] = await read(store, 'b', 'a', 'b');
    expect(others).toEqual([]);
    expect(tablesOf(merged!.study)).toBe(tablesOf((await scriptedStudy(design)).study));
    const [half] = await read(store, 'a');
    expect(buildReport([half!.study]).studies[0]!.counts).toEqual({ done: 18, failed: 0, planned: 36 });
  });

  test('of different jobs are refused', async () => {
    const store = await shards({ ...design, settings: { ...settings, tau: 1 } });
    await expect(read(store, 'a', 'b')).rejects.toThrow('settings.tau is 2.1 in a and 1 in b');
  });

  test.each([false, true])('make one log with the same tables; without text: %s', async (withoutText) => {
    const store = await shards();
    const [opened] = await read(store, 'a', 'b');
    await store.write('log', mergedLog(opened!, withoutText));
    expect(tablesOf((await read(store, 'log'))[0]!.study)).toBe(tablesOf(opened!.study));
    expect(/Sum #|Hmm|"promptIds":\[\d|"id":\[\d/.test((await linesOf(store)).join())).toBe(!withoutText);
  });
});

test('a result opens as the run that the method gives', async () => {
  const [opened] = await read((await scriptedStudy(design)).store, 'log');
  const live = await runMethod(
    scriptedLab(),
    numberedQuestions(2)[1]!,
    { ...settings, method: 'utd' },
    { keepDraft: true },
  );
  const withoutTop = JSON.parse(JSON.stringify(live, (key, value) => (key === 'top' ? undefined : value)));
  expect(await readRun(opened!, opened!.study.results.get('utd')!.get(1)!)).toEqual(withoutTop);
});

describe('a (w, τ) sweep', () => {
  const grid = { windows: [1, 2, 50], taus: [0.15, 1.1, 2.1, 3.5] };

  test.each(['now', 'end'] as const)('replays what live runs give, with halt %s', async (halt) => {
    const { study } = await scriptedStudy(thresholdsDesign({ ...settings, halt }, grid));
    for (const { threshold } of buildReport([study]).studies[0]!.thresholds!.points) {
      const live = (
        await scriptedStudy(methodsDesign({ ...settings, ...threshold }, ['utd']))
      ).study.results.get('utd')!;
      for (const [index, { grade, tokens, fired }] of replayDrafts(study, threshold).results) {
        expect(live.get(index)).toMatchObject({ grade, tokens, fired });
      }
      expect(replayDrafts(study, threshold).results.size).toBe(12);
    }
  });

  test.each([
    ['end', 12],
    ['now', 12 + 12 + 1],
  ] as const)('with halt %s makes %i critiques', async (halt, count) => {
    const lab = scriptedLab();
    await scriptedStudy(thresholdsDesign({ ...settings, halt }, { windows: [1], taus: grid.taus }), { lab });
    expect(lab.engine.calls.filter(({ prompt }) => prompt.includes('Hmm.'))).toHaveLength(count);
  });

  test('never scores a setting with a missing critique, and can add just those', async () => {
    const { study, store } = await scriptedStudy(methodsDesign(settings, ['utd']));
    const among = [...study.drafts.keys()];
    const threshold = { window: 1, tau: 1.6, halt: 'now' } as const;
    const before = thresholdPoint(study, among, threshold);
    expect(before.missing.map(({ index, at }) => [index, at]).sort()).toEqual([
      [4, 4],
      [5, 4],
    ]);
    expect([before.score, before.tokens, before.fired!.count]).toEqual([undefined, undefined, 6]);

    await extendLog(scriptedLab(), store, 'log', study, [threshold]);
    const [after] = await read(store, 'log');
    expect(thresholdPoint(after!.study, among, threshold)).toMatchObject({
      missing: [],
      score: { value: 11 / 12 },
    });
    const other = scriptedLab({ info: { revision: 'other' } });
    await expect(extendLog(other, store, 'log', study, [threshold])).rejects.toThrow('model.revision');
  });

  test('chooses the best setting that fits the budget, on one half', async () => {
    const dataset = { name: 'sums', questions: numberedQuestions(48) };
    const sweep = thresholdsDesign({ ...settings, halt: 'end' }, { windows: [1], taus: [0.1, 2.3, 2.9, 5] });
    const { study } = await scriptedStudy(sweep, {}, { dataset });
    const choose = (budget?: number) => buildReport([study], { budget }).studies[0]!.thresholds!;
    expect([undefined, 16, 15].map((budget) => choose(budget).chosen?.tau)).toEqual([2.3, 5, undefined]);

    const { choosing, heldOut } = choose().split;
    expect([choosing.length, new Set([...choosing, ...heldOut]).size]).toEqual([24, 48]);
    for (const index of heldOut) study.drafts.get(index)!.critiques.get('end')!.grade!.correct = false;
    expect(choose().chosen!.tau).toBe(2.3);
  });
});

test('a layer × α sweep runs each cell and source, and chooses among the first source', async () => {
  const grid = { layers: [2, 1], alphas: [1.5, 4.5], sources: ['trigger', 'random'] as const };
  const { study } = await scriptedStudy(steeringDesign(settings, { ...grid, sources: [...grid.sources] }));
  const { arms, chosenCell } = buildReport([study]).studies[0]!;
  expect(arms).toHaveLength(2 + 8);
  expect(arms.slice(2, 4).map(({ reflection }) => reflection!.value)).toEqual([1 / 4, 1]);
  expect(chosenCell!.name).toBe('steer (trigger) layer 1 α 4.5');
  await expect(scriptedStudy(steeringDesign(settings, { layers: [4], alphas: [1] }))).rejects.toThrow(
    'Layer 4 is out of range',
  );
});
