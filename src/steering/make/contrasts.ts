/** Reads pairs of contrasting texts from a table, in the layouts of CAA, repeng and preference data. */
import { UserError } from '../../core/errors.ts';
import type { Message } from '../../core/message.ts';
import { quoted, someOf } from '../../core/values.ts';
import type { ByteSource } from '../../io/source.ts';
import { readTable, type TableOptions } from '../../tasks/rows/read-table.ts';
import { type Row, type Table, UNCOMPUTED } from '../../tasks/rows/table.ts';

export interface Contrast {
  /** Where there is one, the two texts are replies to it. Otherwise each is a whole context. */
  question?: string;
  positive: string;
  negative: string;
}

export interface Contrasts {
  contrasts: Contrast[];
  notes: Message[];
}

/** The names of each part's column, in lower case and without spaces or punctuation. */
const NAMES = {
  question: /^(question|prompt|instruction)s?$/,
  positive: /^(pos|positive(text|prompt|example)?s?|chosen|answermatchingbehaviou?r)$/,
  negative: /^(neg|negative(text|prompt|example)?s?|rejected|answernotmatchingbehaviou?r)$/,
};
type Part = keyof typeof NAMES;

const isNamed = (part: Part, column: string): boolean =>
  NAMES[part].test(
    column
      .normalize('NFKC')
      .toLowerCase()
      .replace(/ \(\d+\)$|[^a-z]/g, ''),
  );

export function contrastsIn(name: string, { columns, rows, notes, format }: Table): Contrasts {
  const columnOf = (part: Part): string | undefined => {
    const found = columns.filter((column) => isNamed(part, column));
    if (found.length > 1)
      throw new UserError(
        'bad-input',
        `${name} has several columns for the ${part}: ${someOf(found.map(quoted))}. Keep one.`,
      );
    return found[0];
  };
  const [question, positive, negative] = (['question', 'positive', 'negative'] as const).map(columnOf);
  if (rows.length === 0) throw new UserError('bad-input', `${name} has no rows of texts.`);
  if (!positive || !negative)
    throw new UserError(
      'bad-input',
      `${name} needs the columns "positive" and "negative", or those of CAA, and has ${someOf(columns.map(quoted))}.`,
    );
  // A program's spaces are meant, as before a reply. A spreadsheet's are not.
  const isExact = /^(JSON|Parquet)/.test(format);
  const textIn = ({ place, cells }: Row, column: string): string => {
    const [cell, ...others] = [cells[column] ?? ''].flat();
    if (typeof cell === 'object' || others.length > 0 || cell === UNCOMPUTED)
      throw new UserError(
        'bad-input',
        `${name}, ${place}: ${quoted(column)} must be one text, and is ${quoted(cells[column])}.`,
      );
    const text = String(cell ?? '');
    if (text.trim() === '')
      throw new UserError('bad-input', `${name}, ${place}: ${quoted(column)} is empty.`);
    return isExact ? text : text.trim();
  };
  const contrasts = rows.map((row): Contrast => {
    const pair = { positive: textIn(row, positive), negative: textIn(row, negative) };
    if (pair.positive === pair.negative)
      throw new UserError('bad-input', `${name}, ${row.place}: the two texts are the same.`);
    return { ...(question && { question: textIn(row, question) }), ...pair };
  });
  return { contrasts, notes };
}

export async function readContrasts(
  source: ByteSource,
  options: Pick<TableOptions, 'encoding' | 'sheet'> = {},
): Promise<Contrasts> {
  const parts = Object.keys(NAMES) as Part[];
  const recognise = (cells: string[]): number =>
    cells.filter((cell) => parts.some((part) => isNamed(part, cell))).length;
  const { encoding, sheet } = options;
  return contrastsIn(
    source.name,
    await readTable(source, { encoding, sheet, recognise, isList: () => false }),
  );
}
