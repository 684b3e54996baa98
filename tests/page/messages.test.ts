import { expect, test } from 'vitest';
import { commandLineText } from '../../src/core/message.ts';
import { bytesSource } from '../../src/io/source.ts';
import { readDataset } from '../../src/tasks/datasets/read.ts';
import { pageText, PICKER_ADVICE } from '../../src/views/controls/page-text.ts';
import { errorOf, failureOf } from '../../src/worker/job.ts';

const read = (content: string | Buffer, options = {}, name = 'quiz.csv') =>
  readDataset(bytesSource(name, Buffer.from(content)), options);

/** An error's message on the command line, and in the page after the worker has posted and the page rethrown it. */
async function refusal(...input: Parameters<typeof read>) {
  const error = await read(...input).catch((thrown) => thrown);
  const { message } = failureOf(errorOf(structuredClone(failureOf(error))));
  return { cli: error.message, page: pageText(message, PICKER_ADVICE) };
}

test('the command line advises flags, and the page its controls', async () => {
  const doubt = 'quiz.csv: the answer "1.5" has a decimal point and "2,5" a decimal comma.';
  expect(await refusal('question;answer\nHow much?;1.5\nHow far?;2,5')).toEqual({
    cli: `${doubt} Pass --decimal point or --decimal comma; the others are then graded as text.`,
    page: `${doubt} Choose “Decimal mark: point” or “Decimal mark: comma”; the others are then graded as text.`,
  });
});

test('a bad row’s advice is worded inside the error or the note that lists the row', async () => {
  const file = 'question,answer\nHow much?,5\nWhat is left?,(12)';
  const fault = 'line 3: its answer "(12)" may be a negative number: write it with a minus in front, or';
  expect(await refusal(file)).toEqual({
    cli: `quiz.csv, ${fault} pass --kind text. Mend the file, or pass --skip-bad-rows.`,
    page: `quiz.csv, ${fault} choose “Kind of question: text”. Mend the file, or choose “Leave out bad rows”.`,
  });
  const { notes } = structuredClone(await read(file, { skipBadRows: true }));
  expect(notes.map((note) => pageText(note))).toEqual([
    `Left out 1 of 2 rows: ${fault} choose “Kind of question: text”.`,
  ]);
});

test('a file’s own text that looks like a flag is shown unchanged', async () => {
  const [name, cell] = ['pass --sheet.csv', 'Pass --decimal comma'];
  const { cli, page } = await refusal(`question,A,B,answer\nWhich?,x,y,A\nAnd?,x,y,${cell}`, {}, name);
  const fault = `${name}, line 3: the answer "${cell}" names none of its 2 options. Mend the file, or`;
  expect([cli, page]).toEqual([`${fault} pass --skip-bad-rows.`, `${fault} choose “Leave out bad rows”.`]);

  const { notes } = await read('question,answer,--columns changes that\nHow much?,5,x');
  expect([notes.map(commandLineText), notes.map((note) => pageText(note))]).toEqual([
    ['Columns not used: "--columns changes that". --columns changes that.'],
    ['Columns not used: "--columns changes that". The menus below change that.'],
  ]);
});

test('a control is advised only where the page has one', async () => {
  const { notes } = await read(Buffer.from('question,answer\nOù est le café préféré?,là', 'latin1'));
  expect(commandLineText(notes[0])).toMatch(/looks wrong, pass --encoding\.$/);
  expect(pageText(notes[0], PICKER_ADVICE)).toMatch(/looks wrong, choose “Encoding”\.$/);
  expect(pageText(notes[0])).toMatch(/looks wrong, save the file as UTF-8\.$/);
});
