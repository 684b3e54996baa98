import { convertBinary } from '@borgar/xlsx-convert';
import { greatest, max, min, sum } from 'd3-array';
import { format, isDateFormat } from 'numfmt';
import { messageOf, UserError } from '../../core/errors.ts';
import { formatBytes } from '../../core/progress.ts';
import { findHeader, type GridRow, gridTable, type HeaderHints, withoutEmptyEnd } from './grid.ts';
import { quoted, someOf } from '../../core/values.ts';
import { Uint8ArrayReader, ZipReader } from '../../io/zip.ts';
import {
  checkColumnCount,
  checkRowCount,
  checkTextLength,
  DATASET_LIMITS,
  type Table,
  tooLarge,
  UNCOMPUTED,
} from './table.ts';

type Workbook = Awaited<ReturnType<typeof convertBinary>>;
type Sheet = Workbook['sheets'][number];

const MOST_PARTS = 10_000;
const DAYS_FROM_1900_TO_1904 = 1462;

/** Excel shows these two formats in the order of the reader's country, so they have no one spelling. */
const LOCAL_DATES: Record<string, string> = {
  'm/d/yy': 'yyyy-mm-dd',
  'm/d/yy h:mm': 'yyyy-mm-dd hh:mm',
};

/** The converter unpacks without a limit, so every part is first held to the size that it declares. */
async function checkArchive(name: string, content: Uint8Array): Promise<void> {
  const parts = [];
  const reader = new ZipReader(new Uint8ArrayReader(content));
  for await (const entry of reader.getEntriesGenerator()) {
    if (!entry.directory && parts.push(entry) > MOST_PARTS) throw tooLarge(name, `${MOST_PARTS} parts`);
  }
  if (!parts.some(({ filename }) => /workbook\d*\.xml$/.test(filename))) {
    const advice = parts.some(({ filename }) => /^content\.xml$|workbook\.bin$|\.iwa$/.test(filename))
      ? 'is an .ods, .xlsb or Numbers file. Save it as .xlsx or CSV.'
      : 'is a zip archive with no workbook in it. Unpack it, and give the file of questions.';
    throw new UserError('bad-input', `${name} ${advice}`);
  }
  if (sum(parts, (part) => part.uncompressedSize) > DATASET_LIMITS.workbookBytes) {
    throw new UserError(
      'bad-input',
      `${name} has more than ${formatBytes(DATASET_LIMITS.workbookBytes)} when unpacked, which is the limit for a workbook. Save the sheet as CSV.`,
    );
  }
  for (const part of parts) await part.getData(new WritableStream(), { checkCrc32: true });
}

async function openWorkbook(name: string, content: Uint8Array): Promise<Workbook> {
  try {
    await checkArchive(name, content);
    const options = { cellFormulas: true, skipMerged: false, imageCallback: () => '' };
    return await convertBinary(Uint8Array.from(content).buffer, name, options);
  } catch (error) {
    if (error instanceof UserError) throw error;
    throw new UserError(
      'damaged-file',
      `${name} is a damaged or incomplete workbook (${messageOf(error)}).`,
      {
        cause: error,
      },
    );
  }
}

/** A cell as the sheet shows it: "50%", not 0.5. A formula gives the value that was saved with it. */
function shownText(
  workbook: Workbook,
  { v: value, f: formula, s: style = 0 }: Sheet['cells'][string],
): string {
  if (value === undefined || value === null) return formula === undefined ? '' : UNCOMPUTED;
  if (typeof value === 'boolean') return String(value).toUpperCase();
  if (typeof value !== 'number') return value;
  const pattern = workbook.styles?.[style]?.numberFormat ?? 'General';
  // A spreadsheet keeps 15 digits, of which General shows only as many as fit the column.
  const plain = String(Number(value.toPrecision(15)));
  if (/^(general|@)$/i.test(pattern)) return plain;
  if (isDateFormat(pattern)) {
    const shift = workbook.calculationProperties?.epoch === 1904 && /[yd]/i.test(pattern);
    return format(LOCAL_DATES[pattern] ?? pattern, value + (shift ? DAYS_FROM_1900_TO_1904 : 0), {
      throws: false,
    });
  }
  // Accountants' formats show a minus as brackets or only as a colour, and 0 as a dash.
  const shown = format(pattern, Math.abs(value), { throws: false }).trim();
  return /\d/.test(shown) ? (value < 0 ? '-' : '') + shown : plain;
}

/** The row's number and the column's index of an address such as "B7". */
function placeOf(address: string): [row: number, column: number] {
  const [, letters = '', row] = /([A-Z]+)\$?(\d+)/.exec(address) ?? [];
  return [
    Number(row),
    [...letters].reduce((column, letter) => 26 * column + parseInt(letter, 36) - 9, 0) - 1,
  ];
}

function gridOf(name: string, workbook: Workbook, sheet: Sheet): GridRow[] {
  const texts = Object.entries(sheet.cells)
    .map(([address, cell]) => ({ at: placeOf(address), text: shownText(workbook, cell) }))
    .filter(({ text }) => text !== '');
  const left = min(texts, ({ at }) => at[1]) ?? 0;
  const width = (max(texts, ({ at }) => at[1]) ?? 0) - left + 1;
  checkColumnCount(name, width);
  const rows = new Map<number, string[]>();
  for (const { at, text } of texts) {
    if (!rows.has(at[0])) rows.set(at[0], Array<string>(width).fill(''));
    rows.get(at[0])![at[1] - left] = text;
    if (rows.size * width > DATASET_LIMITS.separators)
      throw tooLarge(name, `${DATASET_LIMITS.separators / 1e6} million cells`);
  }
  checkRowCount(name, rows.size);
  // A cell that is merged downwards, such as a passage beside its questions, belongs to each of its rows.
  for (const range of sheet.merges ?? []) {
    const [top, column] = placeOf(range);
    const [bottom] = placeOf(range.slice(range.indexOf(':') + 1));
    const text = rows.get(top)?.[column - left];
    for (let row = top + 1; text && row <= bottom && rows.has(row); row++)
      rows.get(row)![column - left] = text;
  }
  checkTextLength(
    name,
    sum(rows.values(), (cells) => sum(cells, (cell) => cell.length)),
  );
  return [...rows]
    .sort(([a], [b]) => a - b)
    .map(([number, cells]) => ({ place: `row ${number}`, cells: withoutEmptyEnd(cells) }))
    .filter(({ cells }) => cells.length > 0);
}

/** Reads the sheet that is asked for, or else the first visible one whose header names known columns. */
export async function workbookTable(
  name: string,
  content: Uint8Array,
  options: HeaderHints & { sheet?: string },
): Promise<Table> {
  const workbook = await openWorkbook(name, content);
  // A chart on a tab of its own leaves a gap in the list.
  const all = workbook.sheets.filter(Boolean);
  const wanted = options.sheet?.normalize().toLowerCase();
  const asked =
    all.find((sheet) => sheet.name.normalize().toLowerCase() === wanted) ?? all[Number(wanted) - 1];
  const listed = (sheets: Sheet[]): string =>
    someOf(
      sheets.map((sheet) => quoted(sheet.name)),
      20,
    );
  if (wanted !== undefined && !asked)
    throw new UserError('bad-input', `${name} has no sheet ${quoted(options.sheet)}. It has ${listed(all)}.`);

  const filled = all.filter(({ cells }) => Object.values(cells).some(({ v, f }) => (v ?? f ?? '') !== ''));
  const candidates = (asked ? [asked] : filled.filter(({ hidden }) => !hidden))
    .map((sheet) => ({ sheet, grid: gridOf(name, workbook, sheet) }))
    .filter(({ grid }) => grid.length > 0);
  // One known name may be a word in a sheet of instructions, and two make a header.
  const chosen = greatest(candidates, ({ grid }) => Math.min(2, findHeader(grid, options).score));
  if (!chosen)
    throw new UserError('bad-input', `${name}${asked ? `, sheet ${quoted(asked.name)},` : ''} is empty.`);

  const table = gridTable(name, chosen.grid, options);
  const others = filled.filter((sheet) => sheet !== chosen.sheet);
  if (!asked && others.length > 0)
    table.notes.unshift([
      `The sheet ${quoted(chosen.sheet.name)} is read, and not ${listed(others)}. `,
      { code: 'change-sheet' },
      '.',
    ]);
  return {
    ...table,
    format: `Excel, sheet ${quoted(chosen.sheet.name)}`,
    sheets: filled.map((sheet) => sheet.name),
  };
}
