/** From the cells of a CSV file or a sheet to a table: where it starts, and what its columns are called. */
import { mode } from 'd3-array';
import { quoted, someOf } from '../../core/values.ts';
import { checkColumnCount, type Row, type Table } from './table.ts';

export interface HeaderHints {
  /** How many of a row's cells are names of columns that the caller wants; 0 for a row that is no header. */
  recognise: (cells: string[]) => number;
  /** Overrides detection. */
  header?: boolean;
}

/** A row that has text in it. */
export interface GridRow {
  place: string;
  /** Without empty cells at the end. */
  cells: string[];
}

/** The rows in which a header is looked for. */
export const TOP_ROWS = 50;

export const withoutEmptyEnd = (cells: string[]): string[] =>
  cells.slice(0, cells.findLastIndex((cell) => cell.trim() !== '') + 1);

/** As a row of a question, its options and its key does. */
export const endsInLetter = (cells: string[]): boolean =>
  cells.length > 3 && /^\W*[a-z]\W*$/i.test(cells.at(-1)!.slice(0, 9));

const filled = ({ cells }: GridRow): number => cells.filter((cell) => cell.trim() !== '').length;

/** The row that names the most columns. Its score is 0 where there is none. */
export function findHeader(rows: GridRow[], { recognise }: HeaderHints): { index: number; score: number } {
  const top = rows.slice(0, TOP_ROWS);
  const scores = top.map((row, index) => {
    const score = recognise(row.cells);
    // Titles are narrower than their table, so this is a row of data in which a cell reads like a name.
    const followsData = index > 0 && filled(row) > 2 && filled(top[0]!) >= filled(row);
    return score === 1 && followsData ? 0 : score;
  });
  const score = Math.max(0, ...scores);
  return { index: scores.indexOf(score), score };
}

/** Where the table starts, and whether its first row names the columns. */
function findStart(rows: GridRow[], hints: HeaderHints): { start: number; named: boolean } {
  const { index, score } = findHeader(rows, hints);
  if (score > 0 && hints.header !== false) return { start: index, named: true };
  const top = rows.slice(0, TOP_ROWS);
  const usual = top.map(filled).sort((a, b) => a - b)[top.length >> 1] ?? 0;
  const start = Math.max(
    0,
    top.findIndex((row) => filled(row) > usual / 2),
  );
  const cells = top[start]?.cells ?? [];
  const isData =
    cells.some((cell) => /[?？]|(?:\S\s+){4}|^\s*-?[\d.,]+\s*$/.test(cell.slice(0, 200))) ||
    /^\s*(?:\S+\s+){5}\S/.test(cells[0] ?? '') ||
    (endsInLetter(cells) && cells[0]!.trim().includes(' '));
  return { start, named: hints.header ?? !isData };
}

function uniqueNames(cells: string[]): string[] {
  const seen = new Map<string, number>();
  return cells.map((cell, index) => {
    const name = cell.trim() || `column ${index + 1}`;
    seen.set(name, (seen.get(name) ?? 0) + 1);
    return seen.get(name) === 1 ? name : `${name} (${seen.get(name)})`;
  });
}

/** A row that is wider than the table adds unnamed columns, unless `onWideRow` throws. */
export function gridTable(
  name: string,
  grid: GridRow[],
  hints: HeaderHints,
  onWideRow?: (row: GridRow, width: number, named: boolean) => void,
): Omit<Table, 'format'> {
  const { start, named } = findStart(grid, hints);
  const header = named ? grid[start]!.cells : [];
  const body = grid.slice(start + Number(named));
  let width = named ? header.length : mode(body, ({ cells }) => cells.length);
  checkColumnCount(name, width);
  for (const row of body) {
    if (row.cells.length > width) onWideRow?.(row, width, named);
    width = Math.max(width, row.cells.length);
  }
  const columns = uniqueNames(Array.from({ length: width }, (_, index) => header[index] ?? ''));

  const rows: Row[] = [];
  const skipped = grid.slice(0, start);
  for (const row of body) {
    const { place, cells } = row;
    const repeatsHeader = cells.length === header.length && cells.every((cell, at) => cell === header[at]);
    if (repeatsHeader || (row === body.at(-1) && /^\s*(?:grand )?(?:total|sum):?\s*$/i.test(cells[0]!)))
      skipped.push(row);
    else rows.push({ place, cells: Object.fromEntries(cells.map((cell, at) => [columns[at], cell])) });
  }
  const titles = skipped.map(({ place, cells }) => `${place} (${quoted(cells.join(' ').trim())})`);
  const notes =
    titles.length > 0 ? [`Left out as a title, a repeated header or a total: ${someOf(titles)}.`] : [];
  return { columns, named, rows, notes };
}
