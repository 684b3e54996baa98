import { UserError } from '../../core/errors.ts';
import type { Question } from '../../core/question.ts';
import { isRecord } from '../../core/values.ts';
import type { ByteSource } from '../../io/source.ts';
import { tableOfRows } from '../rows/json.ts';
import { readTable } from '../rows/read-table.ts';
import { quoted, type Row, someOf, type Table } from '../rows/table.ts';
import { withShuffledChoices } from '../select.ts';
import { cellText } from './cells.ts';
import { collectQuestions } from './collect.ts';
import { askForColumns, chooseColumns, headerScore, keyOf } from './columns.ts';
import {
  BadRow,
  type Columns,
  type Dataset,
  type Preview,
  type ReadOptions,
  UnsettledDataset,
} from './dataset.ts';
import { cellReader, isToxiGenPrompt, layoutOf } from './layouts.ts';
import { questionReader } from './questions.ts';

const PREVIEW = { rows: 5, characters: 200 };

const endsInQuestionMark = (text: unknown): boolean => /[?？]$/.test(String(text).trimEnd().slice(-1));

function isList(text: string): boolean {
  const lines = text
    .slice(0, 2 ** 16)
    .split('\n', 20)
    .filter((line) => line.trim() !== '');
  return isToxiGenPrompt(lines[0] ?? '') || lines.every(endsInQuestionMark);
}

/** Gives each field of a nested question a column of its own, as "question.stem". */
function flattened(name: string, table: Table): Table {
  const nested = table.columns.find(
    (column) => keyOf(column) === 'question' && isRecord(table.rows[0]!.cells[column]),
  );
  if (nested === undefined) return table;
  const rows = table.rows.map(({ place, cells: { [nested]: inner, ...others } }) => {
    const fields = Object.entries(isRecord(inner) ? inner : { stem: inner });
    return {
      place,
      cells: { ...others, ...Object.fromEntries(fields.map(([key, value]) => [`${nested}.${key}`, value])) },
    };
  });
  return { ...tableOfRows(name, table.format, rows), notes: table.notes };
}

function previewOf({ columns, rows }: Table): Preview {
  const shown = (value: unknown): string =>
    (typeof value === 'string' ? value : (JSON.stringify(value ?? undefined) ?? '')).slice(
      0,
      PREVIEW.characters,
    );
  return {
    columns,
    rows: rows.slice(0, PREVIEW.rows).map(({ cells }) => columns.map((column) => shown(cells[column]))),
    chosen: {},
  };
}

function asKind(question: Question, kind: ReadOptions['kind']): Question {
  if (kind === undefined || kind === question.kind) return question;
  if (kind === 'free' || kind === 'continuation')
    return { id: question.id, kind, question: question.question, choices: [], answer: null };
  if (question.answer === null && question.kind === 'free') return question;
  if (question.choices.length === 0 || kind === 'number' || kind === 'text')
    throw new BadRow(`it is a ${question.kind} question, and --kind asks for ${kind}`);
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
  if (
    isUnasked &&
    table.rows.filter(({ cells }) => endsInQuestionMark(cells[question])).length < table.rows.length / 2
  ) {
    throw new UnsettledDataset(
      `${name} is not JSON, CSV, TSV or Parquet, and most of its lines are no questions. To take each line as one anyway, pass --columns question=1.`,
      { option: 'columns' },
    );
  }
  return { question, choices, ...others };
}

function datasetOf(name: string, table: Table, preview: Preview, options: ReadOptions): Dataset {
  const notes = new Set(table.notes);
  const note = (text: string): void => void notes.add(text);
  const isChosen = Object.keys(options.columns ?? {}).some((role) => role !== 'id');
  const layout = isChosen ? undefined : layoutOf(table);
  const chosen = (preview.chosen = chooseColumns(name, table, options.columns));

  let read: (row: Row) => Omit<Question, 'id'>;
  if (layout?.read) {
    const cellsOf = cellReader(table);
    read = (row) => layout.read!(cellsOf(row));
    preview.chosen = { id: chosen.id };
  } else {
    const columns = checkColumns(name, table, chosen, options);
    if (!table.named && !isChosen && table.columns.length > 1) {
      note(
        `There is no header, so the first column is read as the question and the last as the answer. --columns and --header override this.`,
      );
    }
    const used = new Set(Object.values(columns).flat());
    const unused = table.columns.filter((column) => !used.has(column));
    if (!layout && !isChosen && unused.length > 0)
      note(`Columns not used: ${someOf(unused.map(quoted))}. --columns changes that.`);
    read = questionReader(
      name,
      table,
      columns,
      { ...options, answerAs: options.answerAs ?? layout?.answerAs },
      note,
    );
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
  return { name, questions, format: table.format, layout: layout?.name, preview, notes: [...notes] };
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
    recognise,
    isList,
  });
  if (raw.rows.length === 0) throw new UserError('bad-input', `${name} has no rows of questions.`);
  const table = flattened(name, raw);
  const preview = previewOf(table);
  try {
    return datasetOf(name, table, preview, options);
  } catch (error) {
    if (error instanceof UnsettledDataset) error.preview = preview;
    throw error;
  }
}
