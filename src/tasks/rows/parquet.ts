import {
  type AsyncBuffer,
  type FileMetaData,
  parquetMetadataAsync,
  parquetReadObjects,
  toJson,
} from 'hyparquet';
import { messageOf, UserError } from '../../core/errors.ts';
import type { ByteSource } from '../../io/source.ts';
import { checkSize, startsWith } from './bytes.ts';
import { tableOfRows } from './json.ts';
import { checkRowGroup } from './parquet-checks.ts';
import { checkRowCount, DATASET_LIMITS, type Row, type Table, tooLarge } from './table.ts';

export const isParquet = (source: ByteSource): Promise<boolean> => startsWith(source, 'PAR1');

function bufferOf(source: ByteSource): AsyncBuffer {
  return {
    byteLength: source.size,
    slice: async (start, end = source.size) => (await source.read(start, end - start)).buffer,
  };
}

function damaged(source: ByteSource): (error: unknown) => never {
  return (error) => {
    if (error instanceof UserError) throw error;
    throw new UserError(
      'damaged-file',
      `${source.name} is a damaged or incomplete Parquet file (${messageOf(error)}).`,
    );
  };
}

// Its search for geometry columns never ends on some damaged schemas.
const metadataOf = (source: ByteSource): Promise<FileMetaData> =>
  parquetMetadataAsync(bufferOf(source), { geoparquet: false }).catch(damaged(source));

/** Holds one row group in memory at a time. */
export async function* parquetRows(source: ByteSource): AsyncGenerator<Row> {
  const metadata = await metadataOf(source);
  const { compressors } = await import('hyparquet-compressors');
  let count = 0;
  for (const group of metadata.row_groups) {
    await checkRowGroup(source, metadata, group).catch(damaged(source));
    const range = { rowStart: count, rowEnd: count + Number(group.num_rows) };
    const records = await parquetReadObjects({
      file: bufferOf(source),
      metadata,
      compressors,
      ...range,
    }).catch(damaged(source));
    for (const record of records) yield { place: `row ${++count}`, cells: toJson(record) as Row['cells'] };
  }
}

export async function parquetTable(source: ByteSource): Promise<Table> {
  checkSize(source.name, source.size);
  const groups = (await metadataOf(source)).row_groups;
  const sum = (amounts: (bigint | undefined)[]): number =>
    amounts.reduce((total, amount) => total + Number(amount ?? 0), 0);
  const chunks = groups.flatMap(({ columns }) => columns.map((column) => column.meta_data));
  checkRowCount(source.name, sum(groups.map((group) => group.num_rows)));
  checkSize(source.name, sum(chunks.map((chunk) => chunk?.total_uncompressed_size)), ' when unpacked');
  if (sum(chunks.map((chunk) => chunk?.num_values)) > DATASET_LIMITS.separators) {
    throw tooLarge(source.name, `${DATASET_LIMITS.separators / 1e6} million values`);
  }
  const rows: Row[] = [];
  for await (const row of parquetRows(source)) rows.push(row);
  return tableOfRows(source.name, 'Parquet', rows);
}
