/** Rows of data as CSV or Parquet. */
import Papa from 'papaparse';
import { printable } from './escape.ts';

export type DataRow = Record<string, string | number | boolean | null | undefined>;

export interface Column {
  name: string;
  /** Parquet's. It is stated, so that a column has its type even where every cell is empty. */
  type: 'STRING' | 'BOOLEAN' | 'INT32' | 'DOUBLE';
}

export interface TidyTable {
  columns: Column[];
  rows: AsyncIterable<DataRow>;
}

export const TABLE_FORMATS = ['csv', 'parquet'] as const;
export type TableFormat = (typeof TABLE_FORMATS)[number];

/** Rows are encoded this many at a time, so that a long log's tokens are never all in memory. */
const BATCH_ROWS = 20_000;

/** Text that a spreadsheet would run as a formula gets a leading apostrophe; numbers stay numbers. */
function csvLines(lines: DataRow[string][][]): string {
  const clean = lines.map((cells) =>
    cells.map((cell) => (typeof cell === 'string' ? printable(cell) : cell)),
  );
  return `${Papa.unparse(clean, { newline: '\n', escapeFormulae: /^\s*[=+\-@]|^[\t\r]/ })}\n`;
}

export function toCsv(rows: readonly DataRow[]): string {
  const names = [...new Set(rows.flatMap(Object.keys))];
  return csvLines([names, ...rows.map((row) => names.map((name) => row[name]))]);
}

async function* batchesOf(rows: AsyncIterable<DataRow>): AsyncGenerator<DataRow[]> {
  let batch: DataRow[] = [];
  for await (const row of rows) {
    if (batch.push(row) < BATCH_ROWS) continue;
    yield batch;
    batch = [];
  }
  if (batch.length > 0) yield batch;
}

async function* csvFile({ columns, rows }: TidyTable): AsyncGenerator<Uint8Array> {
  const encoder = new TextEncoder();
  const names = columns.map(({ name }) => name);
  yield encoder.encode(csvLines([names]));
  for await (const batch of batchesOf(rows))
    yield encoder.encode(csvLines(batch.map((row) => names.map((name) => row[name]))));
}

async function* parquetFile({ columns, rows }: TidyTable): AsyncGenerator<Uint8Array> {
  const { ByteWriter, ParquetWriter, schemaFromColumnData } = await import('hyparquet-writer');
  const cellOf = (cell: DataRow[string], { type }: Column): DataRow[string] =>
    cell == null ? null : type === 'STRING' ? String(cell) : cell;
  const inColumns = (batch: DataRow[]): (Column & { data: DataRow[string][]; nullable: true })[] =>
    columns.map((column) => ({
      ...column,
      nullable: true,
      data: batch.map((row) => cellOf(row[column.name], column)),
    }));

  const writer = new ByteWriter();
  const file = new ParquetWriter({ writer, schema: schemaFromColumnData({ columnData: inColumns([]) }) });
  for await (const batch of batchesOf(rows))
    await file.write({ columnData: inColumns(batch), rowGroupSize: BATCH_ROWS });
  await file.finish();
  yield writer.getBytes();
}

export function tableFile(table: TidyTable, format: TableFormat): AsyncIterable<Uint8Array> {
  return format === 'csv' ? csvFile(table) : parquetFile(table);
}
