import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { verdictOf } from '../../src/core/run.ts';
import { methodsDesign, steeringDesign } from '../../src/eval/plans.ts';
import { readStudies } from '../../src/eval/read.ts';
import { memoryStore } from '../../src/io/memory-store.ts';
import { bytesSource } from '../../src/io/source.ts';
import { openDataset } from '../../src/lab/node-questions.ts';
import { methodOf } from '../../src/methods/table.ts';
import {
  caseId,
  GALLERY,
  KIND_INFO,
  MAX_CASES_BYTES,
  parseCases,
  writeCases,
} from '../../src/share/cases/case.ts';
import { mineCases } from '../../src/share/cases/mine.ts';
import { readCases, storeCases, storedCases } from '../../src/share/cases/store.ts';
import { unpackScene } from '../../src/share/snapshot.ts';
import { gridOf, stepsOf } from '../../src/state/cases/talk.ts';
import { BUILT_IN_QUESTIONS } from '../../src/tasks/built-in.ts';
import { scriptedLab, scriptedStudy } from '../support/scripted-study.ts';

const { settings } = scriptedLab();
const sweep = (layers, alphas) => steeringDesign(settings, { layers, alphas, methods: ['vanilla', 'steer'] });
const designs = [
  methodsDesign({ ...settings, tau: 2.6 }, ['wait', 'utd']),
  sweep([1], [0, 1, 2]),
  sweep([1, 2], [2, 3]),
];
const logs = await readStudies(
  await Promise.all(designs.map(async (design) => (await scriptedStudy(design)).store.open('log'))),
);
const { cases, tally } = await mineCases(logs);
const ofKind = (kind) => cases.filter(({ mined }) => mined.kind === kind);
const idsOf = (kind) => ofKind(kind).map(({ snapshot }) => snapshot.question.id);

it('counts each kind over all logs, a run that two of them hold once', () => {
  expect(tally.map(({ kind, matches, runs }) => `${kind} ${matches}/${runs}`)).toEqual([
    'wait-breaks 2/12',
    'steering-breaks 0/60',
    'steering-fixes 11/60',
    'utd-fixes 2/12',
    'utd-misses 2/12',
    'review-breaks 0/12',
  ]);
  expect(idsOf('wait-breaks').sort()).toEqual(['q10', 'q11']);
  // The surest first.
  expect(idsOf('utd-misses')).toEqual(['q3', 'q2']);
});

it('keeps the texts as logged, and gives a steering case its grid and the least α that shows it', () => {
  const waited = unpackScene(ofKind('wait-breaks')[0].snapshot).runs[0];
  expect(waited.phases.map(({ text }) => text)).toEqual(['The answer is 7.', 'Wait,The answer is 8.']);
  const [, second] = ofKind('steering-fixes');
  const scene = unpackScene(second.snapshot);
  expect(second.note).toMatch(
    /^The first answer is wrong \(8\)\. With α = 2 at layer \d it is right \(7\)\.$/,
  );
  expect(gridOf(scene)).toHaveLength(6);
  expect(stepsOf(scene, true).map(({ shows, alpha }) => alpha ?? shows)).toEqual([
    'question',
    'first',
    1,
    2,
    'note',
  ]);
});

it('takes picks only where the run is of their kind', async () => {
  const pick = { kind: 'steering-fixes', question: 'q2', layer: 2, note: 'Look.' };
  const picked = await mineCases(logs, { picks: [pick] });
  expect(picked.cases).toMatchObject([{ note: 'Look.', snapshot: { settings: { layer: 2, alpha: 3 } } }]);
  await expect(mineCases(logs, { picks: [{ ...pick, question: 'q5' }] })).rejects.toThrow(
    /no steering-fixes run/,
  );
});

it('finds right answers that were settled in the first quarter of their thinking, the longest wait first', async () => {
  const { store } = await scriptedStudy(methodsDesign(settings, ['vanilla']));
  const [log] = await readStudies([await store.open('log')]);
  const results = log.study.results.get('vanilla');
  // Question 0 is answered wrongly, 4 settles late, and the belief of 7 ends on another answer than its text.
  for (const [at, settledAt, tokens, endsRight] of [
    [0, 0, 100, true],
    [4, 26, 100, true],
    [5, 25, 100, true],
    [6, 30, 400, true],
    [7, 0, 100, false],
  ])
    Object.assign(results.get(at), { thinking: [{ tokens }], belief: { settledAt, endsRight } });
  const mined = await mineCases([log]);
  expect(mined.tally).toEqual([{ kind: 'settles-early', matches: 2, runs: 5 }]);
  expect(mined.cases.map(({ snapshot }) => snapshot.question.id)).toEqual(['q6', 'q5']);
  expect(mined.cases[0].note).toContain('from token 30. The thinking takes 400.');
});

it('shelves a case once, replaces it on an edit, and lists the others beside a damaged one', async () => {
  const store = memoryStore();
  const [first, second] = parseCases(writeCases(cases), 'export');
  expect(caseId(first)).toBe(caseId(cases[0]));
  await storeCases(store, [first, second, first]);
  await storeCases(store, [first], caseId(first));
  await storeCases(store, [{ ...second, title: 'Mine' }], caseId(second));
  await expect(storeCases(store, [{ ...first, title: '' }], caseId(first))).rejects.toThrow(/title/);
  await store.write('cases/00.json', new TextEncoder().encode(writeCases([first]).slice(0, 99)));
  const { cases: listed, faults } = await storedCases(store);
  expect(listed.map(({ item }) => item.title).sort()).toEqual(['Mine', first.title]);
  expect(faults).toEqual([expect.stringContaining('not valid JSON')]);
});

it('reads a file that an editor saved again, and refuses others by name', async () => {
  const text = writeCases(cases.slice(0, 1));
  const read = (content, encoding = 'utf8') =>
    readCases(bytesSource('a.json', Buffer.from(content, encoding)));
  expect(await read(`\uFEFF${JSON.stringify(JSON.parse(text), null, 2)}`, 'utf16le')).toEqual(
    await read(text),
  );
  await expect(read('[{"question": "?"}]')).rejects.toThrow(/a.json is not a file of cases/);
  await expect(read(text.replace('"version":1', '"version":2'))).rejects.toThrow(/Update/);
  await expect(readCases({ name: 'big', size: MAX_CASES_BYTES + 1 })).rejects.toThrow(/over the limit/);
});

const gallery = parseCases(readFileSync(`public/${GALLERY}`, 'utf8'), GALLERY);

it('keeps the ids by which released links name the gallery’s cases', () => {
  const released = [
    '4777b3111e92c680',
    '8f3c374fe62f7761',
    '7773ff8a058aa996',
    'b07208e5f26f7624',
    'f1719c1b1bcc03d0',
  ];
  expect(gallery.map(caseId)).toEqual(expect.arrayContaining(released));
});

it('ships a gallery whose cases are of their kinds, on our own questions, with whole grids', async () => {
  const { questions } = await openDataset('scripts/gallery/questions.csv', {});
  expect(gallery.length).toBeGreaterThan(0);
  for (const { mined, snapshot } of gallery) {
    const scene = unpackScene(snapshot);
    expect([...BUILT_IN_QUESTIONS, ...questions]).toContainEqual(scene.question);
    if (!mined) {
      expect([scene.runs[0].grade, scene.branches[0].grade].map(verdictOf)).toEqual(['right', 'wrong']);
      continue;
    }
    const { before, after, fits } = KIND_INFO[mined.kind];
    expect(fits(methodOf(scene.settings))).toBe(true);
    const { initialGrade, grade } = scene.runs[0];
    expect([initialGrade, grade].map(verdictOf)).toEqual([before, after]);
    if (scene.settings.method !== 'steer') continue;
    const [layers, alphas] = ['layer', 'alpha'].map(
      (dial) => new Set(gridOf(scene).map((run) => run.settings[dial])).size,
    );
    expect(Math.min(layers, alphas)).toBeGreaterThan(1);
    expect(gridOf(scene)).toHaveLength(layers * alphas);
  }
});
