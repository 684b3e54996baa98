import { UserError } from '../../core/errors.ts';
import { type ByteSource, bytesSource } from '../../io/source.ts';
import { contentOf, isGzip, startsWith } from './bytes.ts';
import { delimitedTable } from './delimited.ts';
import type { HeaderHints } from './grid.ts';
import { jsonTable, looksLikeJson } from './json.ts';
import { isParquet, parquetTable } from './parquet.ts';
import { checkRowCount, DATASET_LIMITS, type Row, type Table, tooLarge } from './table.ts';
import { type DecodedText, decodeText } from './text.ts';

export interface TableOptions extends HeaderHints {
  encoding?: string;
  /** Of a workbook, by name or by number from 1. */
  sheet?: string;
  /** Whether a text is a row a line, whatever delimiters it holds. */
  isList: (text: string) => boolean;
}

const ZIP_MAGIC = 'PK\x03\x04';

const OTHER_FORMATS: [magic: string, advice: string][] = [
  [ZIP_MAGIC, 'is a workbook or a zip archive, where text is expected.'],
  ['\xd0\xcf\x11\xe0', 'is an .xls file, or has a password. Save it as .xlsx, without one.'],
  ['%PDF-', 'is a PDF. Save the questions as CSV or JSON.'],
  ['ARROW1', 'is an Arrow file. Save it as Parquet.'],
  ['\xff\xff\xff\xff', 'is an Arrow file. Save it as Parquet.'],
  ['\xff\xfe\0\0', 'is UTF-32 text. Save it as UTF-8.'],
  ['version https://git-lfs', 'is a Git LFS pointer, not the data. Run git lfs pull.'],
];

function checkSeparators(name: string, text: string): void {
  if (text.length <= DATASET_LIMITS.separators) return;
  const separator = /[\n,;\t|[{]/g;
  for (let count = 0; separator.test(text); count++) {
    if (count > DATASET_LIMITS.separators)
      throw tooLarge(name, `${DATASET_LIMITS.separators / 1e6} million separators`);
  }
}

/** Takes off the code fence of a text copied from a chat, and keeps its line numbers. */
function unfenced(text: string): string {
  const opening = /^\s*```\w*(?=\n)/.exec(text)?.[0];
  const trimmed = text.trimEnd();
  return opening && trimmed.endsWith('\n```')
    ? opening.replace(/\S/g, '') + trimmed.slice(opening.length, -3)
    : text;
}

/** A file's text, within the limits for a dataset. */
export function textOf(name: string, content: Uint8Array, encoding?: string): DecodedText {
  const head = String.fromCharCode(...content.subarray(0, 32));
  const advice = OTHER_FORMATS.find(([magic]) => head.startsWith(magic))?.[1];
  if (advice) throw new UserError('bad-input', `${name} ${advice}`);
  const decoded = decodeText(name, content, encoding);
  checkSeparators(name, decoded.text);
  return { ...decoded, text: unfenced(decoded.text) };
}

function listTable(name: string, text: string): Table {
  const rows: Row[] = [];
  for (const [index, line] of text.split('\n').entries()) {
    if (line.trim() !== '')
      checkRowCount(name, rows.push({ place: `line ${index + 1}`, cells: { 'column 1': line } }));
  }
  return { format: 'text', columns: ['column 1'], named: false, rows, notes: [] };
}

/** Reads a whole file in the format that its content shows. */
export async function readTable(source: ByteSource, options: TableOptions): Promise<Table> {
  if (await isParquet(source)) return parquetTable(source);
  const { name } = source;
  const content = await contentOf(source);
  const unpacked = bytesSource(name, content);
  if (await isParquet(unpacked)) return parquetTable(unpacked);
  if (await startsWith(unpacked, ZIP_MAGIC))
    return (await import('./workbook.ts')).workbookTable(name, content, options);

  const { text, encoding, notes } = textOf(name, content, options.encoding);
  if (text.trim() === '') throw new UserError('bad-input', `${name} is empty.`);
  const table = looksLikeJson(text)
    ? jsonTable(name, text)
    : ((options.isList(text) ? undefined : delimitedTable(name, text, options)) ?? listTable(name, text));
  checkRowCount(name, table.rows.length);
  const format = [table.format, encoding !== 'utf-8' && encoding, (await isGzip(source)) && 'gzip'];
  return { ...table, format: format.filter(Boolean).join(', '), notes: [...notes, ...table.notes] };
}
