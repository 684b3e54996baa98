import {
  type AsyncBuffer,
  type ColumnMetaData,
  type FileMetaData,
  parquetMetadataAsync,
  parquetReadObjects,
  parquetSchema,
  type RowGroup,
  type SchemaTree,
  toJson,
} from 'hyparquet';
import { deserializeTCompactProtocol } from 'hyparquet/src/thrift.js';
import { messageOf, UserError } from '../../core/errors.ts';
import type { ByteSource } from '../../io/source.ts';
import { checkSize, startsWith } from './bytes.ts';
import { tableOfRows } from './json.ts';
import { checkRowCount, DATASET_LIMITS, type Row, type Table, tooLarge } from './table.ts';

type Struct = Record<string, unknown> | undefined;

/** Whether the Thrift fields with these numbers are all whole numbers from 0 to `most`. */
function hasCounts(struct: Struct, fields: number[], most: number | bigint): boolean {
  return fields
    .map((field) => struct?.[`field_${field}`])
    .every((count) => Number.isInteger(count) && Number(count) >= 0 && Number(count) <= most);
}

async function checkPageHeaders(source: ByteSource, chunk: ColumnMetaData): Promise<void> {
  const start = Number(chunk.dictionary_page_offset || chunk.data_page_offset);
  const bytes = await source.read(start, Number(chunk.total_compressed_size));
  const reader = { view: new DataView(bytes.buffer), offset: 0 };
  while (reader.offset < bytes.length - 1) {
    const header = deserializeTCompactProtocol(reader);
    const [first, second] = [header.field_5, header.field_8] as Struct[];
    const isSound =
      hasCounts(header, [2], chunk.total_uncompressed_size) &&
      hasCounts(header, [3], bytes.length) &&
      (!first || hasCounts(first, [1], chunk.num_values)) &&
      (!second ||
        (hasCounts(second, [1, 2, 3], chunk.num_values) && hasCounts(second, [5, 6], bytes.length)));
    if (!isSound) throw new Error(`a page of ${chunk.path_in_schema.join('.')} has a broken header`);
    reader.offset += Number(header.field_3);
  }
}

function leafPaths({ children, path }: SchemaTree): string[] {
  return children.length > 0 ? children.flatMap(leafPaths) : [path.join('.')];
}

/** hyparquet trusts a file's structure, and some damage sends it into an endless loop, so this runs first. */
async function checkRowGroup(source: ByteSource, metadata: FileMetaData, group: RowGroup): Promise<void> {
  const stored = group.columns.map((column) => column.meta_data?.path_in_schema.join('.'));
  if (String(stored) !== String(leafPaths(parquetSchema(metadata))))
    throw new Error('its columns differ from its schema');
  for (const column of group.columns) await checkPageHeaders(source, column.meta_data!);
}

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

// hyparquet's search for geometry columns never ends on some damaged schemas.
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
