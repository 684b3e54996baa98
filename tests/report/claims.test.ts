import { expect, test } from 'vitest';
import { steeringDesign, type SteeringGrid } from '../../src/eval/plans.ts';
import { exportReport } from '../../src/report/export.ts';
import { buildReport } from '../../src/report/report.ts';
import { splitQuestions } from '../../src/report/scores.ts';
import { jointVerdict, verdictOn } from '../../src/report/stats/estimate.ts';
import { numberedQuestions, reply, scriptedLab, scriptedStudy } from '../support/scripted-study.ts';

const { settings } = scriptedLab({}, { halt: 'end' });
const grid: SteeringGrid = {
  layers: [1],
  alphas: [1.5, 4.5],
  controlAlphas: [4.5],
  methods: ['vanilla', 'always', 'wait', 'steer'],
  sources: ['trigger', 'mean', 'random'],
};
/**
 * The scripted mean is the trigger's own Δ, and here any other direction leaves the answer as it was.
 * One wrong draft in four is the surest of all.
 */
const directed: typeof reply = (prompt, context, options) => {
  const said = reply(prompt, context.steer?.vector[1] ? { ids: context.ids } : context, options);
  const isSure = Number(/#(\d+)#/.exec(prompt)![1]) % 12 === 3;
  return isSure && typeof said === 'object' ? { ...said, surprisals: Array(16).fill(0) } : said;
};

async function swept(count: number, change: Partial<SteeringGrid> = {}) {
  const dataset = { name: 'sums', questions: numberedQuestions(count) };
  const design = steeringDesign(settings, { ...grid, ...change });
  return (await scriptedStudy(design, { lab: scriptedLab({ reply: directed }) }, { dataset })).study;
}

function rowsOf(study: Awaited<ReturnType<typeof swept>>, id: string): Record<string, unknown>[] {
  const { tables } = JSON.parse(exportReport(buildReport([study]), 'json'));
  return tables.find((table: { id: string }) => table.id === id).rows;
}

const study = await swept(240);
const { heldOut } = splitQuestions(study, [...study.questions.keys()]);
const heldOutAt = (...places: number[]) => heldOut.filter((index) => places.includes(index % 12)).length;
const [wrong, right] = [heldOutAt(0, 1, 2, 3), 120 - heldOutAt(0, 1, 2, 3)];
const figure = (value: number, n: number) => ({ value: expect.closeTo(value, 9), n });

test('controls run at their own α only, which must be on the grid', () => {
  expect(study.header.arms.slice(3).map(({ source, alpha }) => `${source} ${alpha}`)).toEqual([
    'trigger 1.5',
    'trigger 4.5',
    'mean 4.5',
    'random 4.5',
  ]);
  expect(() => steeringDesign(settings, { ...grid, controlAlphas: [2] })).toThrow('α = 2 is not among');
  expect(() => steeringDesign(settings, { ...grid, sources: ['trigger'] })).toThrow('needs controls');
});

test('steering is set against "Wait," on the held-out half', () => {
  // "Wait," changes 5 of 12 answers; α = 4.5 changes 4, and α = 1.5 changes 1.
  expect(rowsOf(study, 'matched')).toMatchObject([
    { 'Steering %': figure(wrong / 120, 120), '“Wait,” %': figure(heldOutAt(0, 1, 2, 10, 11) / 120, 120) },
    { 'Steering %': figure(1, wrong), Difference: figure(heldOutAt(3) / wrong, wrong) },
    { 'Steering %': figure(0, right), Difference: figure(-heldOutAt(10, 11) / right, right) },
  ]);
});

test('the held-out half has no say in the match', async () => {
  const tampered = await swept(240);
  const weak = tampered.results.get('steer (trigger) layer 1 α 1.5')!;
  for (const index of heldOut)
    weak.get(index)!.grade = { ...weak.get(index)!.grade!, answer: '9', correct: false };
  const text = exportReport(buildReport([tampered]), 'markdown');
  expect(text).toContain('Steering is steer (trigger) layer 1 α 4.5');
});

test('each claim has its gains and its verdict', () => {
  // τ fires on 5 of 12, of which 3 gain. Deliberating on all gains 1 of 12.
  expect(rowsOf(study, 'claims')).toMatchObject([
    { Claim: '1. Uncertainty', Verdict: 'supported' },
    { Comparison: 'peak surprisal − chance (AUROC)', Gain: figure(0.25, 240) },
    { Comparison: 'peak surprisal − length (AUROC)', Gain: figure(0.25, 240) },
    { Comparison: 'UTD − firing at random', Verdict: 'supported', Gain: figure(3 / 12 - 5 / 144, 240) },
    { Claim: '2. Steering', Verdict: 'supported' },
    { Gain: figure(heldOutAt(3) / wrong, wrong) },
    { Gain: figure(heldOutAt(10, 11) / right, right) },
    { Claim: '3. Controls', Verdict: 'not supported' },
    { Comparison: 'trigger − mean', Verdict: 'not supported', Gain: figure(0, 240) },
    { Comparison: 'trigger − random', Verdict: 'supported', Gain: figure(4 / 12, 240) },
  ]);
});

test('the controls’ note says how near Δ is to its mean', () => {
  expect(exportReport(buildReport([study]), 'markdown')).toContain('median cosine of 1.000 with its mean');
});

test('a grid that cannot match "Wait," gives no verdict on it', async () => {
  const rows = rowsOf(await swept(240, { alphas: [1.5], controlAlphas: [1.5] }), 'claims');
  expect(rows.slice(4, 7).map(({ Verdict }) => Verdict)).toEqual(Array(3).fill('too little data'));
});

test('controls at several α are compared on the held-out half', async () => {
  const rows = rowsOf(await swept(240, { controlAlphas: undefined }), 'claims');
  expect(rows.at(-1)).toMatchObject({ Gain: figure(wrong / 120, 120) });
});

test('a few questions settle nothing, and every stage of a job can be reported', async () => {
  const onStudy = (growing: typeof study) =>
    expect(exportReport(buildReport([growing]), 'text')).not.toMatch(/NaN|undefined|Infinity/);
  const few = await scriptedStudy(steeringDesign(settings, grid), { options: { onStudy, concurrency: 1 } });
  expect(new Set(rowsOf(few.study, 'claims').map(({ Verdict }) => Verdict))).toEqual(
    new Set(['too little data']),
  );
});

test.each([
  [{ low: 0.01, high: 0.03, n: 20 }, 'supported'],
  [{ low: 0.01, high: 0.2, n: 200, p: 0.0625 }, 'too little data'],
  [{ low: -0.4, high: -0.1, n: 20, p: 0.01 }, 'not supported'],
  [{ low: -0.1, high: 0.049, n: 60 }, 'not supported'],
  [{ low: 0, high: 0, n: 59, p: 1 }, 'too little data'],
  [{ low: -0.1, high: 0.05, n: 500 }, 'too little data'],
])('the interval %o is %s', (gain, verdict) => {
  expect(verdictOn({ value: (gain.low + gain.high) / 2, ...gain })).toBe(verdict);
});

test('a claim needs all of its parts', () => {
  expect(jointVerdict(['supported', 'too little data'])).toBe('too little data');
  expect(jointVerdict(['not supported', 'too little data'])).toBe('not supported');
});

test('the drafts of a layer × α sweep replay at another τ, and a budget alone chooses among its cells', () => {
  const tablesOf = (id: string, asked: Parameters<typeof buildReport>[1]) =>
    buildReport([study], asked).tables.filter((table) => table.id === id);
  const replayed = { windows: [1], taus: [-1, 1000] };
  const fired = buildReport([study], replayed).studies[0]!.thresholds!.points.map(
    ({ fired }) => fired!.value,
  );
  expect(fired).toEqual([1, 0]);
  expect(tablesOf('claims', replayed)).toEqual(tablesOf('claims', {}));

  const chosen = (asked: Parameters<typeof buildReport>[1]) =>
    tablesOf('choice', asked).map(({ rows }) => rows[0]!.labels[0]);
  expect(chosen(replayed)).toEqual([expect.stringContaining('w = 1')]);
  expect(chosen({ budget: 1000 })).toEqual([expect.stringContaining('steer')]);
});

test('a sweep without controls or `always` still gets its verdict on steering', async () => {
  const change = { methods: ['vanilla', 'wait', 'steer'], sources: ['trigger'], controlAlphas: undefined };
  expect(rowsOf(await swept(240, change), 'claims')).toMatchObject([
    { Claim: '1. Steering', Verdict: 'supported' },
    { Gain: figure(heldOutAt(3) / wrong, wrong) },
    { Gain: figure(heldOutAt(10, 11) / right, right) },
  ]);
});
