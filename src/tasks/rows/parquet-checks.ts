// hyparquet trusts a file's structure, and some damage sends it into an endless loop. These checks come first.
import {
  type ColumnMetaData,
  type FileMetaData,
  parquetSchema,
  type RowGroup,
  type SchemaTree,
} from 'hyparquet';
import { deserializeTCompactProtocol } from 'hyparquet/src/thrift.js';
import type { ByteSource } from '../../io/source.ts';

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

export async function checkRowGroup(
  source: ByteSource,
  metadata: FileMetaData,
  group: RowGroup,
): Promise<void> {
  const stored = group.columns.map((column) => column.meta_data?.path_in_schema.join('.'));
  if (String(stored) !== String(leafPaths(parquetSchema(metadata))))
    throw new Error('its columns differ from its schema');
  for (const column of group.columns) await checkPageHeaders(source, column.meta_data!);
}
