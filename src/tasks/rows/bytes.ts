import { UserError } from '../../core/errors.ts';
import { formatBytes } from '../../core/progress.ts';
import type { ByteSource } from '../../io/source.ts';
import { jsonRow, parseJsonLine } from './json.ts';
import { isParquet, parquetRows } from './parquet.ts';
import { DATASET_LIMITS, type Row, tooLarge } from './table.ts';

const CHUNK_BYTES = 2 ** 20;
/** Deflate expands a thousandfold at most, so this bounds what one step can unpack. */
const PACKED_CHUNK_BYTES = 2 ** 15;

export async function startsWith(source: ByteSource, magic: string): Promise<boolean> {
  const head = await source.read(0, Math.min(source.size, magic.length));
  return String.fromCharCode(...head) === magic;
}

export const isGzip = (source: ByteSource): Promise<boolean> => startsWith(source, '\x1f\x8b');

/** A file's content piece by piece, unpacked if it is gzip. */
export async function* unpackedChunks(source: ByteSource): AsyncGenerator<Uint8Array> {
  const packed = await isGzip(source);
  let offset = 0;
  const raw = new ReadableStream<Uint8Array<ArrayBuffer>>({
    async pull(controller) {
      const length = Math.min(packed ? PACKED_CHUNK_BYTES : CHUNK_BYTES, source.size - offset);
      if (length === 0) return controller.close();
      controller.enqueue(await source.read(offset, length));
      offset += length;
    },
  });
  const reader = (packed ? raw.pipeThrough(new DecompressionStream('gzip')) : raw).getReader();
  try {
    for (let next; !(next = await reader.read()).done;) yield next.value;
  } catch (error) {
    if (!packed || error instanceof UserError) throw error;
    throw new UserError(
      'damaged-file',
      `${source.name} is a damaged or incomplete gzip file. Fetch it again.`,
      { cause: error },
    );
  } finally {
    await reader.cancel().catch(() => {});
  }
}

export function checkSize(name: string, bytes: number, state = ''): void {
  if (bytes > DATASET_LIMITS.bytes) throw tooLarge(name, formatBytes(DATASET_LIMITS.bytes) + state);
}

/** A file's whole content, unpacked if it is gzip. */
export async function contentOf(source: ByteSource): Promise<Uint8Array> {
  checkSize(source.name, source.size);
  if (!(await isGzip(source))) return source.read(0, source.size);
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of unpackedChunks(source)) {
    checkSize(source.name, (size += chunk.length), ' when unpacked');
    chunks.push(chunk);
  }
  const content = new Uint8Array(size);
  chunks.reduce((offset, chunk) => (content.set(chunk, offset), offset + chunk.length), 0);
  return content;
}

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
