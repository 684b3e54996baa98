import { MAX_CHOICES, type Question } from '../../core/question.ts';
import { quoted, type Row, someOf, type Table } from '../rows/table.ts';
import { cellText, listIn, optionsIn } from './cells.ts';
import { choiceKeyReader, type Keyed } from './choice-keys.ts';
import { BadRow, type Columns, type ReadOptions } from './dataset.ts';
import { numberKeyReader } from './number-keys.ts';

const SPREADSHEET_ERROR = /^#(?:N\/A|[A-Z/0]{3,6}[!?])$/;

interface Fields extends Keyed {
  question: string;
  aliases: string[];
  solution: string;
}

function fieldsOf({ place, cells }: Row, columns: Columns): Fields {
  const cell = (column?: string): unknown =>
    column !== undefined && Object.hasOwn(cells, column) ? cells[column] : undefined;
  const options = optionsIn(columns.choices.map(cell));
  if (options.length === 1 || options.length > MAX_CHOICES) {
    throw new BadRow(
      `a question has 2 to ${MAX_CHOICES} options or none, and this one has ${options.length}`,
    );
  }
  const answer = cell(columns.answer);
  const isList = Array.isArray(answer) || (typeof answer === 'string' && /^\[["']/.test(answer));
  const [text = '', ...others] = isList ? listIn(answer, []) : [cellText(answer)];
  if (options.length > 0 && others.length > 0)
    throw new BadRow('it has several right options, and only one can be graded');
  if (SPREADSHEET_ERROR.test(text)) throw new BadRow(`its answer is the spreadsheet error ${text}`);
  // GSM8K's answer is its reasoning, with notes for a calculator, and then "#### 42".
  const mark = options.length === 0 ? text.lastIndexOf('####') : -1;
  const key = mark < 0 ? text : text.slice(mark + 4).trim();
  return {
    place,
    question: cellText(cell(columns.question)),
    options,
    // The Hub's test splits hide their answers as -1.
    key: key === '-1' && options.length > 0 && !options.some((option) => option.text === key) ? '' : key,
    aliases: [...others, ...listIn(cell(columns.aliases))].filter(Boolean),
    solution:
      mark < 0
        ? listIn(cell(columns.solution), []).join('\n')
        : text
            .slice(0, mark)
            .replace(/<<[^<>]*>>/g, '')
            .trim(),
  };
}

/** Returns a function that makes a question of a row. How answers are written is judged from all the rows. */
export function questionReader(
  name: string,
  table: Table,
  columns: Columns,
  options: ReadOptions,
  note: (text: string) => void,
): (row: Row) => Omit<Question, 'id'> {
  const parsed = new Map<Row, Fields>();
  for (const row of table.rows) {
    try {
      parsed.set(row, fieldsOf(row, columns));
    } catch (error) {
      // It is reported when its turn comes.
      if (!(error instanceof BadRow)) throw error;
    }
  }
  const keyed = [...parsed.values()].filter(({ key }) => key !== '');
  const open = keyed.filter((fields) => fields.options.length === 0);
  const indexOf = choiceKeyReader(
    name,
    keyed.filter((fields) => fields.options.length > 0),
    options.answerAs,
    note,
  );
  const numberOf =
    options.kind === 'text'
      ? () => undefined
      : numberKeyReader(
          name,
          open.map(({ key }) => key),
          { ...options, usesSemicolons: table.format.includes('semicolons') },
          note,
        );

  const texts = open
    .filter(({ key }) => numberOf(key) === undefined)
    .map(({ place, key }) => `${place} (${quoted(key)})`);
  if (!options.kind && texts.length > 0 && texts.length < open.length / 2) {
    note(`Most answers are numbers, but these are graded as text: ${someOf(texts)}.`);
  }
  if (open.length > 0 && open.every(({ key }) => /^\(?[A-E]\)?$/i.test(key))) {
    note(
      'The answers are letters, but no options were found, so they are graded as text. --columns choices=… names the options.',
    );
  }

  return (row) => {
    const fields = parsed.get(row) ?? fieldsOf(row, columns);
    const { question, key, aliases, solution } = fields;
    const base = { question, choices: fields.options.map(({ text }) => text) };
    const extra = solution === '' ? {} : { solution };
    if (base.choices.length > 0)
      return { kind: 'choice', ...base, answer: key === '' ? null : indexOf(fields), ...extra };
    if (key === '') return { kind: 'free', ...base, answer: null, ...extra };
    if (options.kind !== 'text' && /^(?:\([\d.,]+\)|[\d.,]+-)$/.test(key)) {
      throw new BadRow(
        `its answer ${quoted(key)} may be a negative number: write it with a minus in front, or pass --kind text`,
      );
    }
    const number = aliases.every((alias) => numberOf(alias) !== undefined) ? numberOf(key) : undefined;
    return {
      kind: number === undefined ? 'text' : 'number',
      ...base,
      answer: number ?? key,
      ...(aliases.length > 0 && { aliases }),
      ...extra,
    };
  };
}
