import { mode } from 'd3-array';
import Papa from 'papaparse';
import { UserError } from '../../core/errors.ts';
import {
  endsInLetter,
  findHeader,
  type GridRow,
  gridTable,
  type HeaderHints,
  TOP_ROWS,
  withoutEmptyEnd,
} from './grid.ts';
import { quoted, someOf } from '../../core/values.ts';
import { checkRowCount, type Table } from './table.ts';

interface Line extends GridRow {
  hasBadQuote: boolean;
  /** Whether its quotes span lines that could each be a row. */
  joinsRows: boolean;
}

const DELIMITERS = { '\t': 'TSV', ';': 'CSV, semicolons', ',': 'CSV', '|': 'CSV, bars' } as const;
type Delimiter = keyof typeof DELIMITERS;

const SAMPLE_CHARACTERS = 2 ** 18;

function parseQuoted(name: string, text: string, delimiter: Delimiter, most: number): Line[] {
  // A parser takes a quote after a space for text.
  const paddedField = new RegExp(
    `(^|[${delimiter}]) *("[^"]*(?:""[^"]*){0,10000}") *(?=[${delimiter}]|$)`,
    'gm',
  );
  const tidy = text.replace(paddedField, '$1$2');
  const lines: Line[] = [];
  let [number, cursor] = [1, 0];
  Papa.parse<string[]>(tidy, {
    delimiter,
    newline: '\n',
    fastMode: false,
    step({ data, errors, meta }, parser) {
      const cells = withoutEmptyEnd(data);
      const spanned = tidy.slice(cursor, meta.cursor).split('\n');
      const widths = spanned.filter(Boolean).map((line) => line.split(delimiter).length);
      const usual = lines.at(-1)?.cells.length ?? widths[0]!;
      const joinsRows = widths.length > 1 && usual > 1 && widths.every((width) => width === usual);
      if (cells.length > 0)
        lines.push({ place: `line ${number}`, cells, hasBadQuote: errors.length > 0, joinsRows });
      [number, cursor] = [number + spanned.length - 1, meta.cursor];
      checkRowCount(name, lines.length - TOP_ROWS);
      if (lines.length >= most || errors.length > 0) parser.abort();
    },
  });
  return lines;
}

function parseUnquoted(name: string, text: string, most: number): Line[] {
  const lines: Line[] = [];
  for (const [index, line] of text.split('\n').entries()) {
    const cells = withoutEmptyEnd(line.split('\t'));
    if (cells.length > 0)
      lines.push({ place: `line ${index + 1}`, cells, hasBadQuote: false, joinsRows: false });
    checkRowCount(name, lines.length - TOP_ROWS);
    if (lines.length >= most) break;
  }
  return lines;
}

function parse(name: string, text: string, delimiter: Delimiter, most = Infinity): Line[] {
  const lines = parseQuoted(name, text, delimiter, most);
  if (delimiter !== '\t' || !lines.some((line) => line.hasBadQuote || line.joinsRows)) return lines;
  // Most programs write TSV without quoting, so a quote there may be only text.
  const unquoted = parseUnquoted(name, text, most);
  const isEven = unquoted.every(({ cells }) => cells.length === unquoted[0]!.cells.length);
  return isEven || !/\t"[^"\t]*"(\t|\n)/.test(text) ? unquoted : lines;
}

/** How well a delimiter explains the start of a file: by a header that it reveals, then by rows of one width. */
function fitOf(lines: Line[], hints: HeaderHints): number {
  const widths = lines.map(({ cells }) => cells.length).filter((width) => width > 1);
  const usual = mode(widths);
  const header = findHeader(lines, hints);
  const names = header.score > 0 ? header.score + lines[header.index]!.cells.length : 0;
  const keyed = lines.filter(({ cells }) => endsInLetter(cells)).length;
  return 3 * names + (widths.filter((width) => width === usual).length + keyed) / Math.max(1, lines.length);
}

/** Whether the delimiters in a line are its own punctuation: a space follows each, and none ends a question. */
function isSentence({ cells }: Line): boolean {
  const isPunctuation = (cell: string, index: number): boolean =>
    !/[?？]\s*$/.test(cells[index]!.slice(-9)) &&
    (cell.startsWith(' ') || (/\d$/.test(cells[index]!) && /^\d{3}\D./.test(cell)));
  return !endsInLetter(cells) && cells.slice(1).every(isPunctuation);
}

/** Whether a text is sentences, a line each, which happen to hold the delimiter. */
function isProse(name: string, lines: Line[], hints: HeaderHints): boolean {
  if (hints.header !== undefined || /\.[ct]sv(\.gz)?$/i.test(name)) return false;
  const { index, score } = findHeader(lines, hints);
  const startsWithWords = lines[index]?.cells.some((cell) => /\S+ \S+ \S/.test(cell.slice(0, 200)));
  if (score > 1 || (score === 1 && !startsWithWords)) return false;
  const divided = lines.filter(({ cells }) => cells.length > 1);
  return divided.length > 0 && lines.filter(isSentence).length > lines.length / 2;
}

/** Undefined for text that no delimiter divides into a table. */
export function delimitedTable(name: string, content: string, hints: HeaderHints): Table | undefined {
  // Excel's own hint. Its line is kept, empty, so that line numbers hold.
  const [hint = '', declared] = /^"?sep=([,;\t|])"?/i.exec(content) ?? [];
  const text = content.slice(hint.length);
  const candidates = declared ? [declared as Delimiter] : (Object.keys(DELIMITERS) as Delimiter[]);
  const samples = candidates.map((mark) => parse(name, text.slice(0, SAMPLE_CHARACTERS), mark, TOP_ROWS));
  const fits = samples.map((sample) => fitOf(sample, hints));
  const best = fits.indexOf(Math.max(...fits));
  const delimiter = candidates[best]!;
  if (fits[best]! < 0.5 || (delimiter !== '\t' && isProse(name, samples[best]!, hints))) return undefined;

  const lines = parse(name, text, delimiter);
  const broken = lines.find((line) => line.hasBadQuote || (line.joinsRows && delimiter === '\t'));
  if (broken) {
    throw new UserError(
      'damaged-file',
      `${name}, ${broken.place}: a quoted cell is not closed properly. A quote inside a cell is written "".`,
    );
  }
  const table = gridTable(name, lines, hints, ({ place, cells }, width, named) => {
    throw new UserError(
      'bad-input',
      `${name}, ${place}: it has ${cells.length} cells, and ${named ? 'the header' : 'most rows'} only ${width}. Put quotes round a cell that holds ${quoted(delimiter)}, and name every column in a header.`,
    );
  });
  const joined = lines.filter((line) => line.joinsRows).map(({ place }) => place);
  if (joined.length > 0) {
    table.notes.push(
      `Quotes make one row of lines that could each be a row, from ${someOf(joined)}. A quote inside a cell is written "".`,
    );
  }
  return { ...table, format: DELIMITERS[delimiter], delimiter };
}
