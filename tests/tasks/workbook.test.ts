import { strToU8, zipSync } from 'fflate';
import { expect, test } from 'vitest';
import { DATASET_LIMITS } from '../../src/tasks/rows/table.ts';
import { read, workbook } from '../support/datasets.ts';

const HEADER = ['Question', 'Answer'];
const QUIZ = { rows: [HEADER, ['Capital of Peru?', 'Lima']] };

test('a sheet gives the questions of the same table in CSV, under a title and off its corner', async () => {
  const rows = [['Week 2'], [], [null, 'question', 'A', 'B', 'answer'], [null, 'Sum of 2 and 2?', 3, 4, 'B']];
  const dataset = await read(workbook({ Quiz: { rows } }));
  expect(dataset.questions).toEqual((await read('question,A,B,answer\nSum of 2 and 2?,3,4,B')).questions);
  expect(dataset).toMatchObject({
    format: 'Excel, sheet "Quiz"',
    notes: [expect.stringContaining('row 1 ("Week 2")')],
  });
});

test.each([
  [{ value: 0.5, format: 9 }, '50%'],
  [{ value: 0.1 + 0.2 }, '0.3'],
  [{ value: 123456789012345 }, '123456789012345'],
  [{ value: 1234.5, format: 4 }, '1,234.50'],
  [{ value: -4, format: 37 }, '-4'],
  [{ value: 0, format: 41 }, '0'],
  [{ value: 0.75, format: 12 }, '3/4'],
  [{ value: 45352, format: 14 }, '2024-03-01'],
  [{ value: 45352, format: 15 }, '1-Mar-24'],
  [{ value: 0.5, format: 20 }, '12:00'],
  [{ value: 42, formula: '6*7' }, '42'],
  [true, 'TRUE'],
])('the cell %j reads %s', async (cell, text) => {
  const rows = [
    ['question', 'A', 'B', 'answer'],
    ['Which?', cell, 'other', 'A'],
  ];
  expect((await read(workbook({ Quiz: { rows } }))).questions[0]!.choices[0]).toBe(text);
});

test('dates count from 1904 where the workbook says so', async () => {
  const rows = [HEADER, ['When?', { value: 45352 - 1462, format: 14 }]];
  expect((await read(workbook({ Quiz: { rows } }, { from1904: true }))).questions[0]!.answer).toBe(
    '2024-03-01',
  );
});

test('a passage that is merged over rows belongs to each', async () => {
  const rows = [
    ['passage', ...HEADER],
    ['Ana has two cats.', 'Who?', 'Ana'],
    [null, 'How many?', 2],
  ];
  const { questions } = await read(workbook({ Quiz: { rows, merge: 'A2:A3' } }));
  expect(questions[1]).toMatchObject({ question: 'Ana has two cats.\n\nHow many?', answer: '2' });
});

test('the first visible sheet with a header is read, or the one that is asked for', async () => {
  const other = { rows: [HEADER, ['Capital of Chile?', 'Santiago']] };
  const bytes = workbook({
    Old: { ...other, hidden: true },
    About: { rows: [['Question'], ['Ask Ana']] },
    Quiz: QUIZ,
    More: other,
  });
  expect(await read(bytes)).toMatchObject({
    questions: [{ answer: 'Lima' }],
    notes: [expect.stringMatching(/"Quiz" is read, and not "Old", "About", "More". --sheet/)],
    preview: { sheets: ['Old', 'About', 'Quiz', 'More'] },
  });
  for (const sheet of ['more', '4'])
    expect((await read(bytes, { sheet })).questions[0]!.answer).toBe('Santiago');
  await expect(read(bytes, { sheet: 'Exam' })).rejects.toThrow('no sheet "Exam". It has "Old", "About"');
});

test.each([
  [
    workbook({ Quiz: { rows: [HEADER, ['Sum?', { formula: '1+1' }]] } }),
    'row 2: a formula in it has no saved value',
  ],
  [workbook({ Quiz: { rows: [] } }), 'is empty'],
  [workbook({ Quiz: QUIZ }).subarray(0, 300), 'incomplete workbook'],
  [workbook({ Quiz: QUIZ }, { parts: { 'xl/sheet0.xml': '<worksheet><sheetData>' } }), 'damaged'],
  [zipSync({ 'content.xml': strToU8('<office/>') }), 'is an .ods'],
  [zipSync({ 'quiz.csv': strToU8('question') }), 'Unpack it'],
  [Buffer.from('d0cf11e0a1b11ae1', 'hex'), 'is an .xls file'],
])('%# is refused with its cause', (bytes, cause) => expect(read(bytes)).rejects.toThrow(cause));

test('a workbook is unpacked no further than the limit, whatever sizes it declares', async () => {
  const size = DATASET_LIMITS.workbookBytes + 1;
  const bomb = Buffer.from(workbook({ Quiz: QUIZ }, { parts: { 'xl/sheet0.xml': ' '.repeat(size) } }));
  await expect(read(bomb)).rejects.toThrow('more than 20 MB when unpacked');
  const declared = Buffer.from(Uint32Array.of(size).buffer);
  for (let at; (at = bomb.indexOf(declared)) >= 0;) bomb.writeUInt32LE(1000, at);
  await expect(read(bomb)).rejects.toThrow(/damaged.*size/);
});
