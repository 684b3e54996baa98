import type { Question } from '../../core/question.ts';
import { someOf } from '../../core/values.ts';
import type { Row } from '../rows/table.ts';
import { BadRow, type ReadOptions, UnsettledDataset } from './dataset.ts';

/** Reads every row, and accounts for each that is bad, repeats an id or has no answer. */
export function collectQuestions(
  name: string,
  rows: Row[],
  read: (row: Row, index: number) => Question,
  options: ReadOptions,
  note: (text: string) => void,
): Question[] {
  const questions: Question[] = [];
  const faults: string[] = [];
  const [unkeyed, renamed]: [string[], string[]] = [[], []];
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
      faults.push(`${row.place}: ${error.message}`);
    }
  }
  if (questions.length === 0) {
    throw new UnsettledDataset(
      `${name}, ${faults[0]}. No row can be read: check --columns and --answer-as.`,
      { option: 'columns' },
    );
  }
  if (faults.length > 0 && !options.skipBadRows) {
    const others =
      faults.length > 1
        ? ` Other bad rows: ${someOf(faults.slice(1).map((fault) => fault.split(':')[0]!))}.`
        : '';
    throw new UnsettledDataset(`${name}, ${faults[0]}.${others} Mend the file, or pass --skip-bad-rows.`, {
      option: 'skipBadRows',
    });
  }
  if (faults.length > 0) note(`Left out ${faults.length} of ${rows.length} rows: ${someOf(faults)}.`);
  if (renamed.length > 0)
    note(`These repeat an id, and have their row's number added to it: ${someOf(renamed)}.`);
  if (unkeyed.length === questions.length) note('No question has an answer, so none can be graded.');
  else if (unkeyed.length > 0) note(`These have no answer, and are not graded: ${someOf(unkeyed)}.`);
  return questions;
}
