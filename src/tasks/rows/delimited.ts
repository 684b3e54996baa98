import { mode } from 'd3-array';
import Papa from 'papaparse';
import { UserError } from '../../core/errors.ts';
import { checkColumnCount, checkRowCount, quoted, type Row, someOf, type Table } from './table.ts';

export interface HeaderHints {
  /** How many of a row's cells are names of columns that the caller wants; 0 for a row that is no header. */
  recognise: (cells: string[]) => number;
  /** Overrides detection. */
  header?: boolean;
}

interface Line {
  number: number;
  /** Without empty cells at the end. */
  cells: string[];
  hasBadQuote: boolean;
}

const DELIMITERS = { '\t': 'TSV', ';': 'CSV, semicolons', ',': 'CSV', '|': 'CSV, bars' } as const;
type Delimiter = keyof typeof DELIMITERS;

const SAMPLE = { characters: 2 ** 18, lines: 50 };

function parse(
  name: string,
  text: string,
  delimiter: Delimiter,
  { quotes = true, most = Infinity } = {},
): Line[] {
  // A parser takes a quote after a space for text.
  const paddedField = new RegExp(
    `(^|[${delimiter}]) *("[^"]*(?:""[^"]*){0,10000}") *(?=[${delimiter}]|$)`,
    'gm',
  );
  const tidy = quotes ? text.replace(paddedField, '$1$2') : text;
  const lines: Line[] = [];
  let [number, cursor] = [1, 0];
  Papa.parse<string[]>(tidy, {
    delimiter,
    newline: '\n',
    fastMode: !quotes,
    step({ data, errors, meta }, parser) {
      const cells = data.slice(0, data.findLastIndex((cell) => cell.trim() !== '') + 1);
      if (cells.length > 0) lines.push({ number, cells, hasBadQuote: errors.length > 0 });
      for (; cursor < meta.cursor; cursor++) if (tidy[cursor] === '\n') number++;
      checkRowCount(name, lines.length - SAMPLE.lines);
      if (lines.length >= most || errors.length > 0) parser.abort();
    },
  });
  // Most programs write TSV without quoting, so a quote there may be only text.
  const retry = quotes && delimiter === '\t' && lines.at(-1)?.hasBadQuote && !/\t"[^"\t]*"(\t|\n)/.test(text);
  return retry ? parse(name, text, delimiter, { quotes: false, most }) : lines;
}

const endsInLetter = (cells: string[]): boolean =>
  cells.length > 3 && /^\W*[a-z]\W*$/i.test(cells.at(-1)!.slice(0, 9));

/** How well a delimiter explains the start of a file: by a header that it reveals, then by rows of one width. */
function fitOf(lines: Line[], { recognise }: HeaderHints): number {
  const counts = new Map<number, number>();
  for (const { cells } of lines)
    if (cells.length > 1) counts.set(cells.length, (counts.get(cells.length) ?? 0) + 1);
  const evenness = Math.max(0, ...counts.values()) / Math.max(1, lines.length);
  const names = Math.max(
    0,
    ...lines.map(({ cells }) => (recognise(cells) > 0 ? recognise(cells) + cells.length : 0)),
  );
  const keyed = lines.filter(({ cells }) => endsInLetter(cells)).length;
  return 3 * names + evenness + keyed / Math.max(1, lines.length);
}

const filled = ({ cells }: Line): number => cells.filter((cell) => cell.trim() !== '').length;

/** Where the table starts, and whether its first line names the columns. */
function findStart(lines: Line[], { recognise, header }: HeaderHints): { start: number; named: boolean } {
  const sample = lines.slice(0, SAMPLE.lines);
  const scores = sample.map(({ cells }) => recognise(cells));
  const best = Math.max(0, ...scores);
  if (best > 0 && header !== false) return { start: scores.indexOf(best), named: true };
  const usual = sample.map(filled).sort((a, b) => a - b)[sample.length >> 1] ?? 0;
  const start = Math.max(
    0,
    sample.findIndex((line) => filled(line) > usual / 2),
  );
  const cells = sample[start]?.cells ?? [];
  const isData =
    cells.some((cell) => /[?？]|(?:\S\s+){4}|^\s*-?[\d.,]+\s*$/.test(cell.slice(0, 200))) ||
    (endsInLetter(cells) && cells[0]!.trim().includes(' '));
  return { start, named: header ?? !isData };
}

function uniqueNames(cells: string[]): string[] {
  const seen = new Map<string, number>();
  return cells.map((cell, index) => {
    const name = cell.trim() || `column ${index + 1}`;
    seen.set(name, (seen.get(name) ?? 0) + 1);
    return seen.get(name) === 1 ? name : `${name} (${seen.get(name)})`;
  });
}

/** Undefined for text that no delimiter divides into a table. */
export function delimitedTable(name: string, content: string, hints: HeaderHints): Table | undefined {
  // Excel's own hint. Its line is kept, empty, so that line numbers hold.
  const [hint = '', declared] = /^"?sep=([,;\t|])"?/i.exec(content) ?? [];
  const text = content.slice(hint.length);
  const candidates = declared ? [declared as Delimiter] : (Object.keys(DELIMITERS) as Delimiter[]);
  const fits = candidates.map((delimiter) =>
    fitOf(parse(name, text.slice(0, SAMPLE.characters), delimiter, { most: SAMPLE.lines }), hints),
  );
  if (Math.max(...fits) < 0.5) return undefined;
  const delimiter = candidates[fits.indexOf(Math.max(...fits))]!;

  const lines = parse(name, text, delimiter);
  const broken = lines.find((line) => line.hasBadQuote);
  if (broken) {
    throw new UserError(
      'damaged-file',
      `${name}, line ${broken.number}: a quoted cell is not closed properly. A quote inside a cell is written "".`,
    );
  }
  const { start, named } = findStart(lines, hints);
  const width = named ? lines[start]!.cells.length : mode(lines.slice(start), ({ cells }) => cells.length);
  checkColumnCount(name, width);
  const header = named ? lines[start]!.cells : Array<string>(width).fill('');
  const columns = uniqueNames(header);

  const rows: Row[] = [];
  const skipped = lines.slice(0, start);
  for (const line of lines.slice(start + Number(named))) {
    const { number, cells } = line;
    if (cells.length > width) {
      throw new UserError(
        'bad-input',
        `${name}, line ${number}: it has ${cells.length} cells, and ${named ? 'the header' : 'most rows'} only ${width}. Put quotes round a cell that holds ${quoted(delimiter)}, and name every column in a header.`,
      );
    }
    const repeatsHeader =
      named && cells.length === width && cells.every((cell, index) => cell === header[index]);
    if (repeatsHeader || (line === lines.at(-1) && /^\s*(?:grand )?(?:total|sum):?\s*$/i.test(cells[0]!)))
      skipped.push(line);
    else
      rows.push({
        place: `line ${number}`,
        cells: Object.fromEntries(cells.map((cell, index) => [columns[index], cell])),
      });
  }
  const titles = skipped.map(({ number, cells }) => `line ${number} (${quoted(cells.join(' ').trim())})`);
  const notes =
    titles.length > 0 ? [`Left out as a title, a repeated header or a total: ${someOf(titles)}.`] : [];
  return { format: DELIMITERS[delimiter], columns, named, rows, notes };
}
