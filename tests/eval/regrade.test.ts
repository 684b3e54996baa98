import { describe, expect, test } from 'vitest';
import { UserError } from '../../src/core/errors.ts';
import { mergedLog } from '../../src/eval/merge.ts';
import { methodsDesign, thresholdsDesign } from '../../src/eval/plans.ts';
import { readStudies } from '../../src/eval/read.ts';
import { describeChanges, regrade } from '../../src/eval/regrade.ts';
import { readText } from '../../src/io/source.ts';
import { exportReport } from '../../src/report/export.ts';
import { buildReport } from '../../src/report/report.ts';
import { scriptedLab, scriptedStudy } from '../support/scripted-study.ts';

/** What each question's first answer says, and what every later turn says. The key is Mercury. */
const SAID = [
  ['It is Mercury.', 'It is Mercury.'],
  ['It is Neptune.', 'It is Mercury.'],
  ['It is Mercury.', 'It is Mars.'],
  ['It is Mercury.', 'Let me think.'],
  ['It is the innermost one.', 'Let me think.'],
];
const dataset = {
  name: 'planets',
  questions: SAID.map((_, at) => ({
    id: `q${at}`,
    kind: 'choice',
    question: `Nearest #${at}#?`,
    choices: ['Mars', 'Mercury'],
    answer: 1,
  })),
};
const script = {
  reply(prompt, { steer }) {
    const isFirst = !steer && prompt.split('<assistant>').length === 2 && !prompt.includes('earlier attempt');
    return { text: ` ${SAID[Number(/#(\d)#/.exec(prompt)[1])][isFirst ? 0 : 1]}`, surprisals: [0, 0, 3] };
  },
  score: (_prompt, text) => (text.includes('Mercury') ? 0 : -9),
};

function studyOf(grading, designFor, more = {}) {
  const lab = scriptedLab(script, { options: 'hidden', grading });
  return scriptedStudy(designFor(lab.settings), { lab }, { dataset, ...more });
}
const methods =
  (...names) =>
  (settings) =>
    methodsDesign(settings, names);
const textOf = async (store, path) => readText(await store.open(path));
async function regraded(store, options, from = 'log') {
  const [opened] = await readStudies([await store.open(from)]);
  return regrade(opened, store, 'new', options);
}
const figuresOf = (study) =>
  exportReport(buildReport([study]), 'csv')
    .split('\n')
    .filter((line) => !/if forced/.test(line));

describe('a log that was graded by the forced read-out', () => {
  test.each([
    ['methods', methods('vanilla', 'wait', 'reflect', 'always', 'utd', 'steer', 'utd-steer')],
    [
      'halted drafts',
      (settings) => thresholdsDesign({ ...settings, halt: 'now' }, { windows: [1], taus: [1] }),
    ],
  ])('gets the tables of a new run, for %s', async (_, design) => {
    const { store } = await studyOf('forced', design);
    const original = await textOf(store, 'log');
    const { study } = await regraded(store);
    expect(figuresOf(study)).toEqual(figuresOf((await studyOf('text', design)).study));
    expect(await textOf(store, 'log')).toBe(original);
  });

  test('has its changes counted, and keeps the read-out in a column of its own', async () => {
    const { store } = await studyOf('forced', methods('vanilla', 'wait'));
    const { study, changes } = await regraded(store);
    expect(describeChanges(changes)).toEqual([
      '4 of 10 grades changed: 3 right → no answer, 1 right → wrong.',
    ]);
    const { tables } = JSON.parse(exportReport(buildReport([study]), 'json'));
    expect(tables.find(({ id }) => id === 'results').rows[0]['Accuracy %'].value).toBe(0.6);
    expect(tables.find(({ id }) => id === 'answers').rows[0]['Accuracy if forced %'].value).toBe(1);
  });

  test("takes a steered run's first answer from another run, and else keeps no grade of it", async () => {
    const withoutInitialTexts = async (...names) => {
      const { store } = await studyOf('forced', methods(...names));
      const text = (await textOf(store, 'log')).replace(/"initialText":"[^"]*",/g, '');
      await store.write('log', new TextEncoder().encode(text));
      return regraded(store);
    };
    const { study } = await withoutInitialTexts('wait', 'steer');
    expect(study.results.get('steer').get(1).initial).toMatchObject({ source: 'missing', correct: false });
    const alone = await withoutInitialTexts('steer');
    expect(alone.study.results.get('steer').get(1).initial).toBeUndefined();
    expect(describeChanges(alone.changes)[1]).toMatch(/^5 runs count as neither fixed nor broken/);
  });
});

test('a judge reads each unread text once, and a job that it stopped resumes', async () => {
  const { store } = await studyOf('text', methods('vanilla', 'wait', 'reflect'));
  const seen = [];
  let isDown = true;
  const judge = {
    name: 'reader',
    async read({ question, reply }) {
      if (isDown && question.includes('#4#')) throw new UserError('judge-failed', 'The judge is down.');
      seen.push(`${question} ${reply}`);
      return reply.includes('innermost') ? 1 : null;
    },
  };
  await expect(regraded(store, { judge, concurrency: 1 })).rejects.toThrow('The judge is down.');
  isDown = false;
  const notes = [];
  const { study, changes } = await regraded(store, { judge, onNote: (note) => notes.push(note) });
  expect(notes).toEqual(['Resuming new: 4 of 5 questions are done.']);
  expect(seen).toEqual([...new Set(seen)]);
  expect(describeChanges(changes)).toEqual([
    '2 of 15 grades changed: 2 no answer → right.',
    'The judge read 2 of the answers.',
  ]);
  expect(study.results.get('wait').get(4).grade).toMatchObject({ source: 'judged', silent: true });
  await expect(regraded(store)).rejects.toThrow(/inputs.judge is "reader" there and not set now/);
});

test('a log that was regraded from other texts, or by other rules, is not taken for done', async () => {
  const { store } = await studyOf('text', methods('vanilla', 'wait'));
  const judge = { name: 'reader', read: async () => 0 };
  const { changes } = await regraded(store, { judge });
  expect((await regraded(store, { judge })).changes).toEqual(changes);
  const edited = (await textOf(store, 'log')).replaceAll('It is Mars.', 'It is Mercury.');
  await store.write('log', new TextEncoder().encode(edited));
  await expect(regraded(store, { judge })).rejects.toThrow('question q2 gets another grade now');
});

test('a log cut anywhere resumes to the same lines', async () => {
  const { store } = await studyOf('forced', methods('vanilla', 'wait'));
  await regraded(store, { concurrency: 1 });
  const whole = await textOf(store, 'new');
  for (let size = 0; size < whole.length; size += 1499) {
    await store.write('new', new TextEncoder().encode(whole.slice(0, size)));
    await regraded(store, { concurrency: 1 });
    expect(await textOf(store, 'new')).toBe(whole);
  }
});

test('a log without text is refused, and a log of a new run is never written to', async () => {
  const { store } = await studyOf('text', methods('vanilla'));
  const [opened] = await readStudies([await store.open('log')]);
  await store.write('bare', mergedLog(opened, true));
  await expect(regraded(store, {}, 'bare')).rejects.toThrow(/without its texts/);
  await expect(regrade(opened, store, 'log')).rejects.toThrow(/another job: regraded/);
});

describe('reports', () => {
  const reportOf = async (more) =>
    buildReport([(await studyOf('text', methods('vanilla', 'wait', 'reflect'), more)).study], {}, true);

  test('count no answer apart, in every table of fixed and broken answers', async () => {
    const report = await reportOf();
    const { tables } = JSON.parse(exportReport(report, 'json'));
    const rowOf = (table, method) =>
      tables.find(({ id }) => id === table).rows.find((row) => row.Method === method);
    expect(rowOf('results', 'vanilla')['No answer'].value).toBe(2);
    expect(rowOf('overview-no-answer', 'reflect').planets.value).toBe(0.4);
    expect(rowOf('reflection', 'wait')).toMatchObject({
      'Reflection %': { value: 0.5, changedAnswer: 0, gaveNone: 1 },
      'Over-reflection %': { value: 1 / 3, changedAnswer: 1, gaveNone: 0 },
      Silent: { value: 2 },
    });
    const broken = { value: 2 / 3, changedAnswer: 1, gaveNone: 1 };
    expect(rowOf('reflection', 'reflect')['Over-reflection %']).toMatchObject(broken);
    expect(rowOf('summary', 'reflect')['Over-reflection %']).toMatchObject(broken);
    expect(rowOf('overview-over-reflection', 'reflect').planets).toMatchObject(broken);
    for (const format of ['text', 'markdown', 'latex'])
      expect(exportReport(report, format)).toContain('1 changed, 1 gave none');
  });

  test('of texts alone speak of forced answers only to programs', async () => {
    const { study } = await scriptedStudy(methodsDesign(scriptedLab().settings, ['wait']));
    const report = buildReport([study]);
    for (const format of ['text', 'markdown', 'latex'])
      expect(exportReport(report, format)).not.toMatch(/forced/i);
    for (const format of ['json', 'csv'])
      expect(exportReport(report, format)).toContain('Accuracy, forced as wrong %');
  });

  test('take no forced answer for a change of mind', async () => {
    const score = (prompt, text) => (text.includes(prompt.includes('Wait,') ? 'Mars' : 'Mercury') ? 0 : -9);
    const lab = scriptedLab(
      { reply: () => 'It is Mercury.', score },
      { options: 'hidden', grading: 'forced' },
    );
    const { study } = await scriptedStudy(methodsDesign(lab.settings, ['wait']), { lab }, { dataset });
    const report = buildReport([study]);
    const { tables } = JSON.parse(exportReport(report, 'json'));
    const { rows, notes } = tables.find(({ id }) => id === 'reflection');
    expect(rows[0]['Over-reflection %']).toMatchObject({
      value: 1,
      changedAnswer: 0,
      gaveNone: 0,
      forced: 5,
    });
    expect(notes.join(' ')).toContain('the texts may show no change');
    expect(exportReport(report, 'text')).toContain('0 changed, 0 gave none, 5 forced');
  });

  test('count silent turns among the questions that were graded', async () => {
    const questions = dataset.questions.with(4, { ...dataset.questions[4], answer: null });
    const { tables } = JSON.parse(
      exportReport(await reportOf({ dataset: { ...dataset, questions } }), 'json'),
    );
    expect(tables.find(({ id }) => id === 'reflection').rows[0].Silent.value).toBe(1);
    expect(tables.find(({ id }) => id === 'answers').notes).toContain(
      'The counts include questions without a key.',
    );
  });

  test("give a caption's n as the questions that were graded", async () => {
    const questions = dataset.questions.map((question, at) =>
      at < 2 ? { ...question, answer: null } : question,
    );
    const { tables } = await reportOf({ dataset: { ...dataset, questions } });
    expect(tables[0].caption).toContain('n = 3 (2 more had no answer key)');
    expect(tables[0].caption).toContain('graded by the text');
  });

  test("name utd-steer's protocol", async () => {
    const { study } = await studyOf('text', methods('utd-steer'));
    expect(buildReport([study]).tables[0].caption).toContain('prompted protocol');
  });
});
