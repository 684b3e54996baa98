import { UserError } from '../../core/errors.ts';
import { commandLineText, type Message, option } from '../../core/message.ts';
import type { Question } from '../../core/question.ts';
import { quoted, shortList, someOf } from '../../core/values.ts';
import type { ByteSource } from '../../io/source.ts';
import { readTable } from '../rows/read-table.ts';
import type { Row, Table } from '../rows/table.ts';
import { withShuffledChoices } from '../select.ts';
import { cellText } from './cells.ts';
import { askForColumns, chooseColumns, filledColumns, headerScore } from './columns.ts';
import {
  BadRow,
  type Columns,
  columnsOf,
  type Dataset,
  type Preview,
  type ReadOptions,
  UnsettledDataset,
} from './dataset.ts';
import { cellReader, isToxiGenPrompt, layoutOf, mended } from './layouts.ts';
import { flatTable } from './nesting.ts';
import { questionReader } from './questions.ts';
import { contradictionNotes, likelyQuestionParts, optionsNotes, unusedNotes } from './unused.ts';

/** Reads every row, and accounts for each that is bad, repeats an id or has no answer. */
function collectQuestions(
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

const PREVIEW = { rows: 5, characters: 200 };

const KEY_LINE = /^\s*(?:(?:correct )?answer|a\d*):\s*\S/i;

const endsInQuestionMark = (text: unknown): boolean => /[?？]$/.test(String(text).trimEnd().slice(-1));

function isList(text: string): boolean {
  const lines = text
    .slice(0, 2 ** 16)
    .split('\n', 20)
    .filter((line) => line.trim() !== '');
  return isToxiGenPrompt(lines[0] ?? '') || lines.every(endsInQuestionMark);
}

function previewOf({ columns, rows, sheets }: Table): Preview {
  const shown = (value: unknown): string =>
    (typeof value === 'string' ? value : (JSON.stringify(value ?? undefined) ?? '')).slice(
      0,
      PREVIEW.characters,
    );
  return {
    columns,
    rows: rows.slice(0, PREVIEW.rows).map(({ cells }) => columns.map((column) => shown(cells[column]))),
    chosen: {},
    sheets,
  };
}

function asKind(question: Question, kind: ReadOptions['kind']): Question {
  if (kind === undefined || kind === question.kind || (kind === 'yes-no' && question.kind === 'text'))
    return question;
  if (kind === 'free' || kind === 'continuation')
    return { id: question.id, kind, question: question.question, choices: [], answer: null };
  if (kind === 'text' && question.kind === 'number') return { ...question, kind };
  if (question.answer === null && question.kind === 'free') return question;
  if (question.choices.length === 0 || (kind !== 'choice' && kind !== 'mc1'))
    throw new BadRow([`it is a ${question.kind} question, and `, option('kind'), ` asks for ${kind}`]);
  return { ...withShuffledChoices(question), kind };
}

function checkColumns(
  name: string,
  table: Table,
  { question, choices = [], ...others }: Partial<Columns>,
  options: ReadOptions,
): Columns {
  if (question === undefined) throw askForColumns(name, table, 'no column is known to hold the questions');
  const isUnasked = table.columns.length === 1 && !table.named && !options.columns?.question && !options.kind;
  const keyLines = table.rows.filter(
    ({ cells }) => isUnasked && KEY_LINE.test(String(cells[table.columns[0]!])),
  );
  // A question, its options and its key take up to eight lines.
  if (keyLines.length >= table.rows.length / 8) {
    throw new UnsettledDataset(
      [
        `${name}, ${keyLines[0]!.place}: this looks like an answer, and a text file has a question a line. Save questions with answers as CSV or JSON. To take each line as a question anyway, `,
        option('columns', 'question=1', 'pass'),
        '.',
      ],
      { option: 'columns' },
    );
  }
  if (
    isUnasked &&
    !/\.txt(\.gz)?$/i.test(name) &&
    table.rows.filter(({ cells }) => endsInQuestionMark(cells[table.columns[0]!])).length <
      table.rows.length / 2
  ) {
    throw new UnsettledDataset(
      [
        `${name} is not JSON, CSV, TSV, Excel or Parquet, and most of its lines are no questions. To take each line as one anyway, `,
        option('columns', 'question=1', 'pass'),
        '.',
      ],
      { option: 'columns' },
    );
  }
  return { question, choices, ...others };
}

function datasetOf(name: string, given: Table, preview: Preview, options: ReadOptions): Dataset {
  const notes = new Map<string, Message>();
  // Many rows can give the same note.
  const note = (message: Message): void => void notes.set(commandLineText(message), message);
  const isChosen = Object.keys(options.columns ?? {}).some((role) => role !== 'id');
  const layout = isChosen ? undefined : layoutOf(given);
  const table = layout ? mended(given, layout) : given;
  const chosen = (preview.chosen = chooseColumns(name, table, { ...layout?.roles, ...options.columns }));

  let read: (row: Row) => Omit<Question, 'id'>;
  const used = new Set(layout?.read ? columnsOf(chosen, 'id') : Object.values(chosen).flat());
  if (layout?.read) {
    const cellsOf = cellReader(table, used);
    read = (row) => layout.read!(cellsOf(row));
    preview.chosen = { id: chosen.id };
  } else {
    const columns = checkColumns(name, table, chosen, options);
    if (!table.named && !isChosen && table.columns.length > 1) {
      note([
        'There is no header, so the first column is read as the question and the last as the answer. ',
        [option('columns'), ' and ', option('header'), ' override this.'],
      ]);
    }
    if (Array.isArray(columns.question) && !options.columns?.question)
      note([
        `Each question is made of ${columns.question.map(quoted).join(', then ')}. `,
        { code: 'change-columns' },
        '.',
      ]);
    const answerAs = options.answerAs ?? layout?.answerAs;
    read = questionReader({ name, table, columns, options: { ...options, answerAs }, note, used });
  }
  const idOf = ({ cells }: Row, index: number): string =>
    (chosen.id && cellText(cells[chosen.id])) || String(index + 1);
  const questions = collectQuestions(
    name,
    table.rows,
    (row, index) => asKind({ id: idOf(row, index), ...read(row) }, options.kind),
    options,
    note,
  );
  preview.unused = filledColumns(table).filter((column) => !used.has(column));
  if (!layout?.read && !layout?.hasRemarks)
    preview.missed = likelyQuestionParts(table, preview.unused, columnsOf(chosen, 'question'));
  preview.notes = unusedNotes(preview, !layout && !isChosen);
  const doubts = [...optionsNotes(table, preview), ...contradictionNotes(questions, preview)];
  const all = [...table.notes, ...preview.notes, ...doubts, ...notes.values()];
  return { name, questions, format: table.format, layout: layout?.name, preview, notes: all };
}

/**
 * Reads a benchmark or a user's questions, in the file's order. Throws `UnsettledDataset` where one of
 * `options` would let it go on.
 */
export async function readDataset(source: ByteSource, options: ReadOptions = {}): Promise<Dataset> {
  const { name } = source;
  const recognise = (cells: string[]): number => headerScore(cells, options.columns);
  const raw = await readTable(source, {
    encoding: options.encoding,
    header: options.header,
    sheet: options.sheet,
    recognise,
    isList,
  });
  if (raw.rows.length === 0) throw new UserError('bad-input', `${name} has no rows of questions.`);
  const table = flatTable(name, raw);
  const preview = previewOf(table);
  try {
    return datasetOf(name, table, preview, options);
  } catch (error) {
    if (error instanceof UnsettledDataset) error.preview = preview;
    throw error;
  }
}

/** Several files as one dataset. Ids start with the label of their part. */
export function joinDatasets(name: string, parts: { label: string; dataset: Dataset }[]): Dataset {
  const first = parts[0]!.dataset;
  if (parts.length === 1) return { ...first, name };
  const texts = parts.map(({ dataset }) => dataset.notes.map(commandLineText));
  const isShared = (note: Message): boolean => texts.every((own) => own.includes(commandLineText(note)));
  return {
    ...first,
    name,
    questions: parts.flatMap(({ label, dataset }) =>
      dataset.questions.map((question) => ({ ...question, id: `${label}/${question.id}` })),
    ),
    // A note that every part has is given once, without a label.
    notes: parts.flatMap(({ label, dataset }, at) =>
      dataset.notes.flatMap((note) => (!isShared(note) ? [[`${label}: `, note]] : at === 0 ? [note] : [])),
    ),
  };
}
