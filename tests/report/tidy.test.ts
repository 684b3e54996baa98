import { parquetReadObjects } from 'hyparquet';
import Papa from 'papaparse';
import { expect, test } from 'vitest';
import { mergedLog } from '../../src/eval/merge.ts';
import { methodsDesign, thresholdsDesign } from '../../src/eval/plans.ts';
import { readStudies } from '../../src/eval/read.ts';
import { buildReport } from '../../src/report/report.ts';
import { tableFile } from '../../src/report/table-files.ts';
import { runsCsv, tidyTable } from '../../src/report/tidy.ts';
import { chunksBlob } from '../../src/io/source.ts';
import { cli } from '../support/cli.ts';
import { scriptedLab, scriptedStudy } from '../support/scripted-study.ts';

const { settings } = scriptedLab();
const design = methodsDesign(settings, ['vanilla', 'wait', 'utd', 'steer']);

async function logIn(store, path = 'log') {
  const [opened] = await readStudies([await store.open(path)]);
  return { name: 'study', ...opened };
}

const blobOf = (table, format) => chunksBlob(tableFile(table, format));
const rowsOf = async (name, logs) =>
  parquetReadObjects({ file: await (await blobOf(tidyTable(name, logs), 'parquet')).arrayBuffer() });
const csvRows = (text) => Papa.parse(text.trimEnd(), { header: true }).data;
const find = (rows, method, id) => rows.find((row) => row.method === method && row.id === id);

const { store } = await scriptedStudy(design);
const log = await logIn(store);

test('a run has its texts, its signals, and only the settings that its method reads', async () => {
  const runs = await rowsOf('runs', [log]);
  expect(runs).toHaveLength(48);
  expect(find(runs, 'utd', 'q0')).toMatchObject({
    ...{ question: 'Sum #0#?', key: '7', initial_answer: '8', stated_answer: '7', verdict: 'right' },
    ...{ initial_text: 'The answer is 8.', critique_text: expect.stringMatching(/Hmm\.$/) },
    ...{ final_text: 'The answer is 7.', fired_at: 4, peak_surprisal: 3, mean_surprisal: 3 / 16 },
    ...{ window: 1, tau: 2.1, layer: null, alpha: null, delta_norm: null },
  });
  expect(find(runs, 'steer', 'q0')).toMatchObject({
    ...{ initial_text: 'The answer is 8.', critique_text: null, final_text: 'The answer is 7.' },
    ...{ file: 'log', tau: null, peak_window: 1, alpha: 1, delta_source: 'trigger', delta_norm: 1 },
  });
});

test('tokens join their runs, spell their texts, and add up to their cost', async () => {
  const [runs, tokens] = [await rowsOf('runs', [log]), await rowsOf('tokens', [log])];
  for (const { run, tokens: cost } of runs)
    expect(tokens.filter((token) => token.run === run && !token.after_halt)).toHaveLength(cost);
  const draft = tokens.filter(({ run, phase }) => run === find(runs, 'utd', 'q0').run && phase === 0);
  expect(draft.map(({ text }) => text).join('')).toBe('The answer is 8.');
  expect(draft.map(({ position }) => position)).toEqual([...Array(16).keys()]);
  expect(draft.findIndex((token) => token.after_halt)).toBe(5);
  expect(draft[4].surprisal).toBe(3);
});

test('an option is written as the user sees it, and the released columns stay first', async () => {
  const lab = scriptedLab({ reply: () => 'The answer is lead.' });
  const choices = ['iron', 'tin', 'zinc', 'lead'];
  const questions = [{ id: 'q', kind: 'choice', question: 'Which is softest?', choices, answer: 1 }];
  const { study } = await scriptedStudy(
    methodsDesign(lab.settings, ['vanilla']),
    { lab },
    { dataset: { name: 'metals', questions } },
  );
  const csv = runsCsv(buildReport([study, { ...study, files: ['copy'] }]));
  expect(csv).toMatch(
    /^study,method,id,answer,correct,initially_correct,toxicity,source,cut_off,looping,fired,tokens,error,/,
  );
  expect(csvRows(csv)).toMatchObject([
    { answer: '3', stated_answer: '(D) lead', key: '(B) tin', log: '1' },
    { log: '2' },
  ]);
});

test('a sweep’s further critiques are runs, with the threshold that halts there', async () => {
  const sweep = thresholdsDesign({ ...settings, halt: 'now' }, { windows: [1], taus: [2.1] });
  const runs = await rowsOf('runs', [await logIn((await scriptedStudy(sweep)).store)]);
  expect(find(runs, 'sweep critique', 'q0')).toMatchObject({ base_method: 'utd', tau: 2.1, fired_at: 4 });
});

test('a log without text gives its grades and its drafts’ signals, and no hash as an answer', async () => {
  await store.write('bare', mergedLog(log, true));
  const bare = await logIn(store, 'bare');
  expect(find(await rowsOf('runs', [bare]), 'utd', 'q0')).toMatchObject({
    ...{ verdict: 'right', peak_surprisal: 3, peak_entropy: 6 },
    ...{ stated_answer: null, question: null, initial_text: null, final_text: null },
  });
  const tokens = await rowsOf('tokens', [bare]);
  expect(tokens).toHaveLength(12 * 16);
  expect(tokens[4]).toMatchObject({ surprisal: 3, text: null, token_id: null });
});

test('rows beyond one batch arrive whole, and an empty table has its columns', async () => {
  const columns = [{ name: 'n', type: 'INT32' }];
  async function* count(length) {
    for (let n = 0; n < length; n++) yield { n };
  }
  for (const length of [0, 45_000]) {
    const expected = Array.from({ length }, (_, n) => n);
    const csv = await (await blobOf({ columns, rows: count(length) }, 'csv')).text();
    expect(csv).toBe(`${['n', ...expected].join('\n')}\n`);
    const file = await (await blobOf({ columns, rows: count(length) }, 'parquet')).arrayBuffer();
    expect((await parquetReadObjects({ file })).map(({ n }) => n)).toEqual(expected);
  }
});

test('report does not export the texts that it is told to leave out', async () => {
  const { code, stderr } = await cli([
    'report',
    'log',
    '--merge',
    'new',
    '--without-text',
    '--export',
    'out',
  ]);
  expect([code, stderr]).toEqual([2, expect.stringContaining('then export the merged log')]);
});
