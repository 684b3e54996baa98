/** Links and files as releases wrote them. Every later release must open them: add examples, and change none. */
import { readFileSync } from 'node:fs';
import { expect, it, vi } from 'vitest';
import { gradingOf } from '../../src/core/settings.ts';
import { parseTuning } from '../../src/core/tuning.ts';
import { readRun, readStudies } from '../../src/eval/read.ts';
import { diskStore } from '../../src/io/disk-store.ts';
import { memoryStore } from '../../src/io/memory-store.ts';
import { readTraces } from '../../src/retrace/read.ts';
import { readReview, verdictOf } from '../../src/retrace/review.ts';
import { readCases, storedCases } from '../../src/share/cases/store.ts';
import { decodeLink } from '../../src/share/link.ts';
import { unpackScene } from '../../src/share/snapshot.ts';
import { openPairs } from '../../src/steering/pairs/pair-set.ts';
import { openTriggerFile } from '../../src/steering/trigger/file.ts';
import { carriedDelta } from '../../src/steering/vectors.ts';
import { readTrainingLog } from '../../src/training/log.ts';
import { findTau } from '../../src/utd/calibration.ts';
import { calibrationStore } from '../../src/utd/calibration-store.ts';
import { probeValue, readProbe } from '../../src/utd/probe.ts';
import { readJob } from '../../src/worker/pairs-store.ts';
import { importArchive } from '../../src/worker/storage/import.ts';
import { fixturePath } from '../support/fixtures.ts';
import { scriptedLab } from '../support/scripted-study.ts';

const store = diskStore(fixturePath('formats'));
const bytes = (name) => readFileSync(fixturePath(`formats/${name}`));
const text = (name) => String(bytes(name));
const textsOf = ({ phases }) => phases.map((phase) => phase.text);
const sceneIn = async (name) => unpackScene((await decodeLink(text(name)))!.snapshot);

it('opens links', async () => {
  const { question, settings, runs } = await sceneIn('link-deliberate.txt');
  expect([question.question, settings.tau, runs[0].firedAt]).toEqual(['Sum #0#?', 2.1, 4]);
  expect(textsOf(runs[0])).toEqual([
    'The a',
    'One possible problem with my answer is thatHmm.',
    'The answer is 7.',
  ]);
  expect(runs[0].phases[0].tokens[4].surprisal).toBe(3);
  expect(runs[0].ghost.tokens).toHaveLength(11);

  const steered = await sceneIn('link-steer.txt');
  expect(steered.settings).toMatchObject({ method: 'steer', source: 'trigger', layer: 2, alpha: 1.5 });
  expect([...carriedDelta(steered.runs[0].steering, steered.model)]).toEqual([1, 0, 0, 0, 0, 0, 0, 0]);

  expect(await decodeLink(text('link-settings.txt'))).toMatchObject({
    tab: 'evaluate',
    plan: { type: 'steering', layers: [1, 2], alphas: [0.5, 2] },
    snapshot: { runs: [] },
  });
});

it('opens a link with belief, a measured signal, a vote and a branch', async () => {
  const { runs, branches } = await sceneIn('link-vote.txt');
  expect(runs[0].votes.map(({ phase, answer }) => [phase, answer])).toEqual([
    [1, '8'],
    [2, '8'],
  ]);
  expect(runs[0].phases[0].readings['p-true']).toMatchObject([{ at: 16, value: expect.closeTo(0.731, 3) }]);
  expect(runs[0].phases[0].belief.map(({ at }) => at)).toEqual([0, 16]);
  expect(branches[0].rest.tokens.filter(({ forced }) => forced).map(({ text }) => text)).toEqual([...'sum']);
});

it('opens a log with samples and measured signals, and a probe', async () => {
  const [{ study }] = await readStudies([await store.open('evaluation-signals.jsonl')]);
  expect(study.results.get('vote').get(1).votes).toMatchObject([{ group: 0 }, { group: 0 }]);
  expect(study.firsts.get(1)).toMatchObject({
    measured: { 'p-true': { readings: [{ at: 16 }] } },
    state: { layer: 2 },
  });
  const probe = await readProbe(await store.open('probe.json'));
  const scoreOf = (first) =>
    probeValue(probe, { question: 'new' }, Float32Array.of(first, 0, 0, 0, 0, 0, 0, 0));
  expect([scoreOf(0) < 0.2, scoreOf(1) > 0.8]).toEqual([true, true]);
});

it('opens cases', async () => {
  const cases = await readCases(await store.open('cases.json'));
  expect(cases.map(({ mined }) => mined.kind)).toEqual(['wait-breaks', 'utd-fixes']);
  expect(textsOf(unpackScene(cases[0].snapshot).runs[0])).toEqual([
    'The answer is 7.',
    'Wait,The answer is 8.',
  ]);
});

it('opens an evaluation log', async () => {
  const [opened] = await readStudies([await store.open('evaluation.jsonl')]);
  const waited = opened.study.results.get('wait');
  expect([0, 1, 2].map((index) => waited.get(index).grade.correct)).toEqual([true, true, false]);
  expect(textsOf(await readRun(opened, waited.get(2)))).toEqual([
    'The answer is 7.',
    'Wait,The answer is 8.',
  ]);
});

it('takes what names no grading for forced', async () => {
  const [opened] = await readStudies([await store.open('evaluation.jsonl')]);
  const pairs = await openPairs([{ store, folder: 'pairs' }]);
  for (const { settings } of [opened.study.header, pairs, await sceneIn('link-steer.txt')])
    expect(gradingOf(settings)).toBe('forced');
});

it('opens a regraded log, and a link to one of its runs', async () => {
  const [opened] = await readStudies([await store.open('evaluation-regraded.jsonl')]);
  const { header, results } = opened.study;
  const settings = {
    grading: 'text',
    options: 'listed',
    prompts: { listed: expect.stringContaining('Name it') },
  };
  expect(header).toMatchObject({ regraded: true, inputs: { judge: 'reader' }, settings });
  const grade = {
    answer: 1,
    correct: true,
    source: 'judged',
    silent: true,
    readOut: { answer: 0, correct: false },
  };
  expect(results.get('wait').get(0).grade).toMatchObject(grade);
  expect(results.get('wait').get(1).grade).toMatchObject({
    answer: null,
    source: 'missing',
    offOptions: true,
  });
  expect((await readRun(opened, results.get('steer').get(1))).initialText).toBe(' It is Mars.');

  expect(await sceneIn('link-judged.txt')).toMatchObject({ settings, runs: [{ grade }] });
});

it('opens pairs that were graded by their texts', async () => {
  const { settings, pairs } = await openPairs([{ store, folder: 'pairs-by-text' }]);
  expect(settings).toMatchObject({ grading: 'text', options: 'listed' });
  expect(pairs.map(({ transition }) => transition)).toEqual(['wrong-wrong', 'wrong-wrong']);
});

it('finds a calibration under its model and prompts', async () => {
  const { engine, settings } = scriptedLab();
  const { prompts } = (await sceneIn('link-deliberate.txt')).settings;
  const calibrations = calibrationStore(store, async () => '{"version": 1, "calibrations": []}');
  expect(await findTau({ engine, calibrations }, { ...settings, prompts })).toMatchObject({
    tau: 2.75,
    fired: 2,
    total: 5,
  });
});

it('opens pairs, and the trigger that was fitted to them', async () => {
  const { pairs, readLayer } = await openPairs([{ store, folder: 'pairs' }]);
  expect(pairs).toHaveLength(12);
  expect(
    (
      await readLayer(
        1,
        pairs.filter((pair) => pair.text === 'Sum #2#?'),
      )
    )[0],
  ).toBeCloseTo(-1.20238, 5);
  expect((await readJob(store, 'pairs')).dataset.questions[11].question).toBe('Sum #11#?');

  const trigger = await openTriggerFile(await store.open('trigger.safetensors'));
  expect(trigger.card).toMatchObject({ route: 'fit', trained: 9, heldOut: 3, encoder: { name: 'lengths' } });
  expect(trigger.mean[1][0]).toBeCloseTo(-1.2, 2);
  expect((await trigger.weight(1)).values).toHaveLength(16);
});

it('opens traces, and a review that still falls on them', async () => {
  const review = await readReview(await store.open('review.json'));
  const found = [];
  for await (const trace of readTraces(await store.open('traces.jsonl')))
    found.push([trace.answer, verdictOf(review, trace)]);
  expect(found).toEqual([
    ['A mended reply to Why is ice slippery?', 'accept'],
    ['A mended reply to Why do cats purr?', 'reject'],
  ]);
});

it('opens what training writes', async () => {
  const { train, heldOut, finished } = await readTrainingLog(await store.open('training.jsonl'));
  expect([train.length, heldOut.at(-1).loss.toFixed(3), finished]).toEqual([11, '5.051', true]);
  const tuning = parseTuning('example', text('thinktwice.json'));
  expect(tuning).toMatchObject({ protocol: 'trained', base: { name: 'tiny-llama', layers: 4 } });
  expect(tuning.trainedOn).toContain('977a09fa22d5');
});

it('imports a backup', async () => {
  const browser = memoryStore();
  expect(await importArchive(browser, new File([bytes('backup.zip')], 'backup.zip'))).toMatchObject({
    added: 2,
  });
  expect((await storedCases(browser)).cases[0].item.mined.kind).toBe('wait-breaks');
  expect((await readStudies([await browser.open('logs/sums.jsonl')]))[0].study.questions.size).toBe(3);
});

it('takes up what the browser stored', async () => {
  const stored = JSON.parse(text('browser-storage.json'));
  const localStorage = { getItem: (key) => JSON.stringify(stored[key] ?? null), setItem() {} };
  vi.stubGlobal('localStorage', localStorage);
  const stores = {
    'thinktwice.view': (await import('../../src/state/view.ts')).useView,
    'thinktwice.model': (await import('../../src/state/model.ts')).useModel,
    'thinktwice.logs': (await import('../../src/state/evaluate/logs.ts')).useLogs,
    'thinktwice.pairs': (await import('../../src/state/train/pairs.ts')).usePairs,
  };
  vi.unstubAllGlobals();
  // Reviews move into a database, which e2e/earlier-storage.spec.ts follows.
  for (const [key, store] of Object.entries(stores))
    expect(store.getState()).toMatchObject(stored[key].state);
});
