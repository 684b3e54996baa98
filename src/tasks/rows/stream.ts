import { UserError } from '../../core/errors.ts';
import type { ByteSource } from '../../io/source.ts';
import { unpackedChunks } from './bytes.ts';
import { jsonRow, parseJsonLine } from './json.ts';
import { isParquet, parquetRows } from './parquet.ts';
import type { Row } from './table.ts';

const LONGEST_LINE = 16e6;

async function* linesOf(source: ByteSource): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  let rest = '';
  for await (const chunk of unpackedChunks(source)) {
    const lines = decoder.decode(chunk, { stream: true }).split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop()!;
    yield* lines;
    if (rest.length > LONGEST_LINE) {
      throw new UserError(
        'bad-input',
        `${source.name} has a line of over ${LONGEST_LINE / 1e6} million characters. Save it as JSONL, a record a line.`,
      );
    }
  }
  yield rest + decoder.decode();
}

/** The rows of a Parquet or UTF-8 JSONL file of any size, gzipped or not, without holding it in memory. */
export async function* streamRows(source: ByteSource): AsyncGenerator<Row> {
  if (await isParquet(source)) return yield* parquetRows(source);
  let number = 0;
  for await (const line of linesOf(source)) {
    const value = parseJsonLine(source.name, line, ++number);
    if (value !== undefined) yield jsonRow(source.name, `line ${number}`, value);
  }
}
