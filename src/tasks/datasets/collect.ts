import { type Message, option } from '../../core/message.ts';
import type { Question } from '../../core/question.ts';
import { shortList, someOf } from '../../core/values.ts';
import type { Row } from '../rows/table.ts';
import { BadRow, type ReadOptions, UnsettledDataset } from './dataset.ts';

/** Reads every row, and accounts for each that is bad, repeats an id or has no answer. */
export function collectQuestions(
  name: string,
  rows: Row[],
  read: (row: Row, index: number) => Question,
  options: ReadOptions,
  note: (note: Message) => void,
): Question[] {
  const questions: Question[] = [];
  const faults: Message[] = [];
  const [bad, unkeyed, renamed]: [string[], string[], string[]] = [[], [], []];
  const ids = new Set<string>();
  for (const [index, row] of rows.entries()) {
    try {
      const question = read(row, index);
      if (question.question === '') throw new BadRow('its question is empty');
      if (ids.has(question.id)) renamed.push(row.place);
      while (ids.has(question.id)) question.id += `#${index + 1}`;
      ids.add(question.id);
      if (question.answer === null && question.kind !== 'continuation' && !question.tests)
        unkeyed.push(row.place);
      questions.push(question);
    } catch (error) {
      if (!(error instanceof BadRow)) throw error;
      bad.push(row.place);
      faults.push([`${row.place}: `, error.parts]);
    }
  }
  const first = [`${name}, `, faults.slice(0, 1)];
  if (questions.length === 0) {
    throw new UnsettledDataset(
      [first, '. No row can be read: check ', option('columns'), ' and ', option('answer-as'), '.'],
      { option: 'columns' },
    );
  }
  if (faults.length > 0 && !options.skipBadRows) {
    const others = faults.length > 1 ? ` Other bad rows: ${someOf(bad.slice(1))}.` : '';
    throw new UnsettledDataset(
      [first, `.${others} Mend the file, or `, option('skip-bad-rows', undefined, 'pass'), '.'],
      { option: 'skipBadRows' },
    );
  }
  if (faults.length > 0) note([`Left out ${faults.length} of ${rows.length} rows: `, shortList(faults), '.']);
  if (renamed.length > 0)
    note(`These repeat an id, and have their row's number added to it: ${someOf(renamed)}.`);
  if (unkeyed.length === questions.length) note('No question has an answer, so none can be graded.');
  else if (unkeyed.length > 0) note(`These have no answer, and are not graded: ${someOf(unkeyed)}.`);
  return questions;
}
