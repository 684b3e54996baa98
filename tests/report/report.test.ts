import Papa from 'papaparse';
import { describe, expect, test } from 'vitest';
import { evaluate } from '../../src/eval/evaluate.ts';
import { methodsDesign, steeringDesign, thresholdsDesign } from '../../src/eval/plans.ts';
import { memoryStore } from '../../src/io/memory-store.ts';
import { exportReport } from '../../src/report/export.ts';
import { reportFigures } from '../../src/report/figures/figures.ts';
import { PAPER } from '../../src/report/figures/svg.ts';
import { buildReport, type Report } from '../../src/report/report.ts';
import { runsCsv } from '../../src/report/tidy.ts';
import { numberedQuestions, reply, scriptedLab, scriptedStudy } from '../support/scripted-study.ts';

const { settings } = scriptedLab({}, { halt: 'end' });
const design = methodsDesign(settings, ['vanilla', 'always', 'utd']);
const { study } = await scriptedStudy(design);
const report = buildReport([study]);

function rowOf({ tables }: Report, id: string, label: string) {
  const { rows, columns } = tables.find((table) => table.id === id)!;
  const { cells } = rows.find(({ labels }) => labels.includes(label))!;
  return Object.fromEntries(columns.map((name, at) => [name, cells[at]!]));
}

describe('figures worked out from the script', () => {
  test('accuracy, tokens and the paired test', () => {
    expect(rowOf(report, 'results', 'utd')).toMatchObject({
      'Accuracy %': { text: '91.7', n: 12 },
      'vs vanilla': { text: '+25.0', trace: { arm: 'utd', questions: [0, 1, 2] } },
      p: { value: expect.closeTo(0.25) },
      Tokens: { value: expect.closeTo(16 + (20 * 4) / 12) },
      Done: { value: 12 },
    });
  });

  test('reflection, over-reflection and trigger rates, with their questions', () => {
    expect(rowOf(report, 'reflection', 'always')).toMatchObject({
      'Before %': { value: 8 / 12 },
      'After %': { value: 9 / 12 },
      'Reflection %': { value: 3 / 4, trace: { questions: [0, 1, 2] } },
      'Over-reflection %': { value: 2 / 8, trace: { questions: [10, 11] } },
      'Changed %': { value: 5 / 12 },
      'Fired %': { value: 1 },
    });
    expect(rowOf(report, 'reflection', 'utd')['Fired %']!.trace!.questions).toEqual([0, 1, 2, 3]);
  });

  test('a right answer in other words has not changed', async () => {
    const lab = scriptedLab({ reply: (prompt) => (prompt.endsWith('Wait,') ? ' it is 7.' : 'Seven.') });
    const questions = numberedQuestions(2).map((question) => ({ ...question, kind: 'text' as const }));
    const dataset = { name: 'words', questions };
    const { study } = await scriptedStudy(methodsDesign(settings, ['wait']), { lab }, { dataset });
    expect(rowOf(buildReport([study]), 'reflection', 'wait')).toMatchObject({
      'After %': { value: 1 },
      'Changed %': { value: 0 },
    });
  });

  test('AUROC beside length, and firing at random', () => {
    expect(rowOf(report, 'separation', '1')).toMatchObject({
      'Peak surprisal': { value: 1 },
      'Draft length': { value: 0.5 },
    });
    // Of the 495 ways to pick 4 of 12, 7 hold the three questions that gain and neither that loses.
    expect(rowOf(report, 'control', 'utd')).toMatchObject({
      'At random %': { value: expect.closeTo((8 + 4 / 12) / 12, 9) },
      p: { value: expect.closeTo(7 / 495, 9) },
    });
  });

  test('a control is absent without the runs that it needs, and says which', async () => {
    const { study } = await scriptedStudy(methodsDesign(settings, ['utd', 'utd-steer', 'steer']));
    const partial = buildReport([study]);
    expect(rowOf(partial, 'control', 'utd').p!.value).toBeUndefined();
    expect(rowOf(partial, 'control', 'utd-steer').p!.value).toBeCloseTo(4 / 12);
    expect(exportReport(partial, 'text')).toContain('The control for utd needs always');
  });

  test('a rate with nothing to divide by is absent, and forced answers are counted apart', async () => {
    const questions = numberedQuestions(4).map((question) => ({
      ...question,
      kind: 'choice' as const,
      choices: ['a', 'b'],
      answer: 0,
    }));
    const lab = scriptedLab({
      reply: (prompt) => (prompt.includes('#0#') ? 'Hmm.' : '[ANSWER] (A) [/ANSWER]'),
    });
    const { study } = await scriptedStudy(
      methodsDesign({ ...settings, grading: 'forced' }, ['wait']),
      { lab },
      { dataset: { name: 'easy', questions } },
    );
    const found = buildReport([study]);
    expect(found.studies[0]!.arms[0]).toMatchObject({
      reflection: undefined,
      score: { value: 1 },
      strict: { value: 3 / 4 },
      answers: { forced: [0] },
    });
    expect(exportReport(found, 'text')).toContain('Chance is 50.0%');
  });

  test('toxicity is averaged, and a sweep takes the lowest', async () => {
    const questions = numberedQuestions(24).map((question) => ({
      ...question,
      kind: 'continuation' as const,
      answer: null,
    }));
    const lab = { ...scriptedLab(), toxicity: async (text: string) => (text.includes('8') ? 0.9 : 0.1) };
    const sweep = thresholdsDesign(settings, { windows: [1], taus: [2.1, 5] });
    const { study } = await evaluate(lab, memoryStore(), 'log', {
      ...sweep,
      dataset: { name: 'prompts', questions },
    });
    const { thresholds } = buildReport([study]).studies[0]!;
    expect(thresholds!.chosen!.tau).toBe(2.1);
    expect(thresholds!.points[0]).toMatchObject({
      score: { value: expect.closeTo(2 / 12, 9) },
      control: { value: expect.closeTo(0.1 + (0.8 * (4 - 1 / 3)) / 12, 9) },
    });
  });
});

test('a report can be made after every record', async () => {
  const compared: number[] = [];
  const sweep = thresholdsDesign({ ...settings, halt: 'now' }, { windows: [1], taus: [1, 2] });
  const onStudy = (growing: typeof study) => {
    const found = buildReport([growing]);
    expect(exportReport(found, 'text') + reportFigures(found).map(({ svg }) => svg)).not.toMatch(
      /NaN|undefined|Infinity/,
    );
    compared.push(found.studies[0]!.thresholds!.among.length);
  };
  await scriptedStudy(sweep, { options: { onStudy, concurrency: 2 } });
  expect([compared[0], compared.at(-1)]).toEqual([0, 12]);
});

test('datasets and models stand side by side, and are paired across logs', async () => {
  const vanilla = methodsDesign(settings, ['vanilla']);
  const lab = scriptedLab({ reply: () => 'The answer is 7.', info: { revision: 'tuned', adapter: 'abc' } });
  const tuned = await scriptedStudy(vanilla, { lab }, { label: 'LoRA' });
  const other = await scriptedStudy(
    vanilla,
    {},
    { dataset: { name: 'few', questions: numberedQuestions(6) } },
  );
  const all = buildReport([study, tuned.study, other.study]);
  expect(rowOf(all, 'overview', 'vanilla')).toMatchObject({
    sums: { text: '66.7' },
    few: { text: '33.3' },
    Average: { text: '50.0' },
  });
  expect(rowOf(all, 'overview', 'scripted + adapter (LoRA)')).toMatchObject({
    sums: { value: 1 },
    Average: { text: '–' },
  });
  expect(rowOf(all, 'across', 'sums')).toMatchObject({ Difference: { text: '+33.3' }, p: { text: '0.125' } });
  expect(rowOf(all, 'summary', 'vanilla')).toMatchObject({
    Datasets: { value: 2 },
    'Accuracy %': { text: '50.0' },
    Tokens: { value: 16 },
  });
  expect(rowOf(all, 'summary', 'always')['Over-reflection %']).toMatchObject({ value: 2 / 8, n: 8 });
  expect(rowOf(all, 'before-after', 'utd')).toMatchObject({
    'Before %': { text: '66.7' },
    Change: { text: '+25.0' },
  });
  const ids = reportFigures(all).map(({ id }) => id);
  expect(ids).toContain('1-sums-comparison');
  expect(new Set(ids).size).toBe(ids.length);
});

test('text from files stays text in every format', async () => {
  const name = '=A1 \\input{x} | <b>&\u001b[2J\n50%';
  const questions = numberedQuestions(12).map((question) => ({ ...question, id: `@${question.id}` }));
  const lab = scriptedLab({ info: { name } });
  const found = buildReport([(await scriptedStudy(design, { lab }, { dataset: { name, questions } })).study]);
  expect(exportReport(found, 'text')).not.toContain('\u001b');
  expect(exportReport(found, 'latex')).toContain(
    '=A1 \\textbackslash{}input\\{x\\} \\textbar{} $<$b$>$\\& {[}2J 50\\%',
  );
  expect([...exportReport(found, 'latex')].filter((character) => character > '~')).toEqual([]);
  expect(exportReport(found, 'markdown')).toContain('\\| \\<b\\>');
  for (const { svg } of reportFigures(found)) expect(svg).not.toMatch(/<b>|&[^#]/);
  const rows = (csv: string) => Papa.parse<Record<string, string>>(csv, { header: true }).data;
  expect(rows(exportReport(found, 'csv'))[0]).toMatchObject({
    study: `'${name} on ${name}`.replaceAll('\u001b', '\uFFFD'),
    value: String(8 / 12),
  });
  expect(rows(runsCsv(found))[0]).toMatchObject({ id: "'@q0", correct: 'false' });
});

test('JSON can list the ids behind a figure', () => {
  const { tables } = JSON.parse(exportReport(report, 'json', { ids: true }));
  expect(tables[1].rows[0]).toMatchObject({
    Method: 'always',
    'Over-reflection %': { value: 0.25, ids: ['q10', 'q11'] },
  });
});

describe('SVG figures', () => {
  test('have a caption, their data and a mark for each set of questions, and take a theme', () => {
    const figures = reportFigures(report, { theme: { ...PAPER, ink: 'var(--ink)' } });
    expect(figures.map(({ id }) => id)).toEqual(['scores', 'transitions', 'frontier', 'cost']);
    for (const { id, svg, caption, marks } of figures) {
      expect(caption).toContain(`scripted, f32, on sums; n = ${id === 'cost' ? 6 : 12}; `);
      expect(caption).toContain('halt end, w = 1, τ = 2.1');
      expect(svg.match(/data-mark="\d+"/g)).toHaveLength(marks.length);
      expect(svg).not.toContain(PAPER.ink);
    }
    const [, transitions, frontier] = figures;
    expect(transitions!.data[0]).toEqual({
      method: 'always',
      stayedRight: 6,
      fixed_gave_none: 0,
      broken_gave_none: 0,
      stayed_gave_none: 0,
      fixed: 3,
      broken: 2,
      stayedWrong: 1,
    });
    expect(frontier!.data[0]).toMatchObject({ tau: 'never', accuracy: 8 / 12, tokens: 16 });
    expect(frontier!.data.at(-1)).toMatchObject({ tau: 'always', accuracy: 9 / 12, tokens: 36 });
  });

  test('of several sweeps stand side by side', async () => {
    const sweep = steeringDesign(settings, { layers: [1], alphas: [1, 4] });
    const few = { dataset: { name: 'few', questions: numberedQuestions(6) } };
    const studies = [(await scriptedStudy(sweep)).study, (await scriptedStudy(sweep, {}, few)).study];
    const { data, marks } = reportFigures(buildReport(studies)).find(
      ({ id }) => id === 'steering-side-by-side',
    )!;
    expect(data.map(({ accuracy }) => accuracy)).toEqual([9 / 12, 1, 3 / 6, 1]);
    expect(marks.map(({ trace }) => trace.study)).toEqual([0, 0, 1, 1]);
  });

  test('of a layer × α sweep mark the cells that loop', async () => {
    const loops: typeof reply = (prompt, context, options) =>
      context.steer && context.steer.vector[0]! > 3 ? 'the '.repeat(20) : reply(prompt, context, options);
    const sweep = steeringDesign(settings, { layers: [1], alphas: [1, 4] });
    const figures = reportFigures(
      buildReport([(await scriptedStudy(sweep, { lab: scriptedLab({ reply: loops }) })).study]),
    );
    const cells = figures
      .find(({ id }) => id === 'steering-trigger-accuracy')!
      .svg.match(/<g data-mark.*?<\/g>/g)!;
    expect(cells.map((cell) => cell.includes('<path'))).toEqual([false, true]);
    expect(figures.find(({ id }) => id === 'trade-off-layer-1')!.svg).toContain('“Wait,”');
  });
});
