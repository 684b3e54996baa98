/** From rows to questions. How answers are written is judged from all the rows together. */
import { rollup, sum } from 'd3-array';
import { option } from '../../core/message.ts';
import { MAX_CHOICES, type Question } from '../../core/question.ts';
import { seededRandom, shuffled } from '../../core/random.ts';
import { quoted, someOf } from '../../core/values.ts';
import { checkTextLength, type Row } from '../rows/table.ts';
import { answersIn, workedAnswer } from './answer-cells.ts';
import { cellText, isBlank, listIn, passageText } from './cells.ts';
import { choiceKeyReader, type Keyed, namesOption, witnessedForm } from './choice-keys.ts';
import { type AnswerForm, BadRow, columnsOf, type Reading } from './dataset.ts';
import { named, NAMES, PART_NAMES } from './names.ts';
import { LETTER_KEY, openKeyReader } from './open-keys.ts';
import { type Option, optionsIn, optionsInQuestion } from './options.ts';

const SPREADSHEET_ERROR = /^#(?:N\/A|[A-Z/0]{3,6}[!?])$/;
/** What Alpaca and pandas write for a part that is missing. */
const PLACEHOLDER = /^(?:<no ?input>|nan|<NA>)$/i;

interface Fields extends Keyed {
  row: Row;
  question: string;
  aliases: string[];
  solution: string;
}

const cellOf = ({ cells }: Row, column?: string): unknown =>
  column !== undefined && Object.hasOwn(cells, column) ? cells[column] : undefined;

function questionReaderOf(parts: string[]): (row: Row) => string {
  const besides = named(parts, Object.values(PART_NAMES).flat());
  const [main] = named(parts, NAMES.question).filter((part) => !besides.includes(part));
  return (row) => {
    // A passage alone asks nothing.
    if (main !== undefined && cellText(cellOf(row, main)) === '') return '';
    const texts = parts.map((part) => (parts.length > 1 ? passageText : cellText)(cellOf(row, part)));
    return texts.filter((text) => text !== '' && !PLACEHOLDER.test(text)).join('\n\n');
  };
}

/** Columns that have the answer in the rows where the chosen one is empty, and only there. */
function spareAnswerColumns({ table, columns, options }: Reading): string[] {
  const { answer } = columns;
  if (answer === undefined || options.columns?.answer !== undefined) return [];
  const taken = Object.values(columns).flat();
  return named(table.columns, NAMES.answer).filter(
    (column) =>
      !taken.includes(column) &&
      table.rows.every((row) => isBlank(cellOf(row, column)) || isBlank(cellOf(row, answer))),
  );
}

function fieldsReader(reading: Reading): (row: Row) => Fields {
  const { columns, used } = reading;
  const questionOf = questionReaderOf(columnsOf(columns, 'question'));
  const keyColumns = [...columnsOf(columns, 'answer'), ...spareAnswerColumns(reading)];
  for (const column of keyColumns) used.add(column);
  return (row) => {
    const cell = (column?: string): unknown => cellOf(row, column);
    const keyColumn = keyColumns.find((column) => !isBlank(cell(column))) ?? '';
    const [text = '', ...others] = answersIn(cell(keyColumn), keyColumn);
    if (SPREADSHEET_ERROR.test(text)) throw new BadRow(`its answer is the spreadsheet error ${text}`);
    const given = {
      place: row.place,
      question: questionOf(row),
      options: optionsIn(columns.choices.map(cell)),
    };
    const found = workedAnswer(text);
    const worked = found && !namesOption({ ...given, key: text }) ? found : undefined;
    const fields = withOptions(reading, {
      ...given,
      row,
      key: worked?.key ?? text,
      aliases: [...others, ...listIn(cell(columns.aliases))].filter(Boolean),
      solution: worked?.solution || listIn(cell(columns.solution), []).join('\n'),
    });
    const { options, key } = fields;
    if (options.length === 1 || options.length > MAX_CHOICES)
      throw new BadRow(
        `a question has 2 to ${MAX_CHOICES} options or none, and this one has ${options.length}`,
      );
    const marked = options.filter(({ isRight }) => isRight).length;
    if (marked > 1 || (options.length > 0 && marked === 0 && others.length > 0))
      throw new BadRow('it has several right options, and only one can be graded');
    // The Hub's test splits hide their answers as -1.
    const isHidden = key === '-1' && options.length > 0 && !options.some(({ text }) => text === key);
    return isHidden || marked > 0 ? { ...fields, key: '' } : fields;
  };
}

/** Finds the options of a row that has no column for them: in its wrong answers, or in its question. */
function withOptions({ columns, options: { kind }, note }: Reading, fields: Fields): Fields {
  const { row, key, question } = fields;
  const lists = columnsOf(columns, 'wrong').map((column) => cellOf(row, column));
  const wrong = lists.flatMap((cell) => (lists.length === 1 ? listIn(cell) : cellText(cell))).filter(Boolean);
  if (wrong.length > 0) {
    if (key === '') throw new BadRow('it has wrong answers, and no right one');
    const options = [key, ...wrong].map((text, position) => ({ text, position, isRight: position === 0 }));
    return { ...fields, options };
  }
  const hasOwn = fields.options.some(({ text }) => !LETTER_KEY.test(text));
  const inline =
    hasOwn || key === '' || (kind && kind !== 'choice' && kind !== 'mc1')
      ? undefined
      : optionsInQuestion(question);
  if (!inline || !namesOption({ ...fields, ...inline })) return fields;
  // "How many of these are true?" also ends in numbered lines.
  if (kind || inline.options[0]!.label !== '1' || !/^\d+$/.test(key)) return { ...fields, ...inline };
  note([
    'Some questions end in numbered lines. If the answer names one of them, ',
    option('kind', 'choice', 'pass'),
    '.',
  ]);
  return fields;
}

/** How a column of indices counts, where another column gives the same answers as letters or texts. */
function witnessed({ table, columns, note, used }: Reading, rows: Fields[]): AnswerForm | undefined {
  if (rows.length === 0 || !rows.every(({ key }) => /^\d+(?:\.0)?$/.test(key))) return undefined;
  for (const column of named(table.columns, NAMES.answer)) {
    if (column === columns.answer || columns.choices.includes(column)) continue;
    const found = witnessedForm(
      rows,
      rows.map(({ row }) => String(cellOf(row, column) ?? '').trim()),
    );
    if (!found) continue;
    used.add(column);
    if (found.disputed.length > 0)
      note(
        `${quoted(columns.answer)} is taken as the answer where ${quoted(column)} differs: ${someOf(found.disputed)}.`,
      );
    return found.form;
  }
  return undefined;
}

/** Returns a function that gives a multiple-choice row's options, and the index of the right one. */
function choicesReader(
  reading: Reading,
  rows: Fields[],
): (fields: Fields) => Pick<Question, 'choices' | 'answer'> {
  const { name, columns, options, note } = reading;
  const keyed = rows.filter(({ key }) => key !== '');
  const indexOf = choiceKeyReader(name, keyed, options.answerAs ?? witnessed(reading, keyed), note);
  const rightOf = (some: Option[]): number => some.findIndex(({ isRight }) => isRight);
  // A model that favours a letter would score by the order in which the file was written.
  const places = rollup(
    rows,
    (group) => group.length,
    (fields) => rightOf(fields.options),
  );
  const isSorted =
    columnsOf(columns, 'wrong').length > 0 || (rows.length >= 5 && (places.get(0) ?? 0) > 0.9 * rows.length);
  if (isSorted && rows.length > 0)
    note('The options are shuffled, since the file sets the right one apart or first.');
  return (fields) => {
    const isMarked = rightOf(fields.options) >= 0;
    const seed = [fields.question, fields.options[0]!.text].join('\n');
    const order =
      isMarked && isSorted ? shuffled(fields.options, seededRandom('choices', seed)) : fields.options;
    const answer = isMarked ? rightOf(order) : fields.key === '' ? null : indexOf(fields);
    return { choices: order.map(({ text }) => text), answer };
  };
}

/** An "input" is often empty by design, but a passage that most rows have is missed where it is empty. */
function noteMissingPassages({ table: { rows }, columns, note }: Reading): void {
  for (const column of named(columnsOf(columns, 'question'), PART_NAMES.passage)) {
    const places = rows.filter((row) => isBlank(cellOf(row, column))).map(({ place }) => place);
    if (places.length > 0 && places.length <= rows.length / 2)
      note(`These have no ${quoted(column)}: ${someOf(places)}.`);
  }
}

/** Returns a function that makes a question of a row. */
export function questionReader(reading: Reading): (row: Row) => Omit<Question, 'id'> {
  if (Array.isArray(reading.columns.question)) noteMissingPassages(reading);
  const fieldsOf = fieldsReader(reading);
  const parsed = new Map<Row, Fields>();
  let characters = 0;
  for (const row of reading.table.rows) {
    try {
      const fields = fieldsOf(row);
      parsed.set(row, fields);
      characters += fields.question.length + sum(fields.options, ({ text }) => text.length);
      checkTextLength(reading.name, characters);
    } catch (error) {
      // It is reported when its turn comes.
      if (!(error instanceof BadRow)) throw error;
    }
  }
  const all = [...parsed.values()];
  const choicesOf = choicesReader(
    reading,
    all.filter(({ options }) => options.length > 0),
  );
  const openKeyOf = openKeyReader(
    reading,
    all.filter(({ options }) => options.length === 0),
  );
  return (row) => {
    const fields = parsed.get(row) ?? fieldsOf(row);
    const { question, solution } = fields;
    const extra = solution === '' ? {} : { solution };
    if (fields.options.length > 0) return { kind: 'choice', question, ...choicesOf(fields), ...extra };
    const { kind, ...key } = openKeyOf(fields);
    return { kind, question, choices: [], ...key, ...extra };
  };
}
