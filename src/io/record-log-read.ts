/** Reads append-only JSONL logs: a header line, then one record per line. A record counts once it is whole. */
import type { z } from 'zod';
import { UserError } from '../core/errors.ts';
import { formatBytes } from '../core/progress.ts';
import { parseJson, validate, validateVersioned } from '../core/validate.ts';
import { isRecord } from '../core/values.ts';
import type { ByteSource } from './source.ts';

export const MAX_LINE_BYTES = 64_000_000;
const CHUNK_BYTES = 1 << 20;
const NEWLINE = 10;

export interface LogFormat<Header extends object, Entry> {
  /** The `kind` in the header line, which tells this format from every other file. */
  kind: string;
  version: number;
  /** For messages: "an evaluation log". */
  description: string;
  /** The first line, besides its kind and version. */
  header: z.ZodType<Header>;
  record: z.ZodType<Entry>;
  /**
   * The part of a header that must be equal for a job to resume. Its keys appear in messages. `stored` is the header
   * that it is compared with, which may spell an equal value in an older way.
   */
  identity(header: Header, stored?: Header): object;
  /** Whether a file may hold several logs end to end, as `cat` joins them. */
  joinable?: boolean;
}

/** Where a record is in its file, in bytes. */
export interface Place {
  offset: number;
  length: number;
}

/** Gets a header, and returns what takes each record after it. */
export type Visitor<Header, Entry> = (header: Header) => (record: Entry, place: Place) => void;

export interface Scan<Header> {
  header: Header;
  /** The length of an unfinished last line, which does not count. */
  tornBytes: number;
  /** The last line is whole but has no line end, as editors and scripts often leave it. */
  lacksLineEnd: boolean;
}

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** Whether a line is a whole record: a truncated one is never valid JSON. */
function isWhole(bytes: Uint8Array): boolean {
  try {
    JSON.parse(utf8.decode(bytes));
    return true;
  } catch {
    return false;
  }
}

async function* wholeLines(source: ByteSource): AsyncGenerator<{ bytes: Uint8Array; offset: number }> {
  let chunkBytes = CHUNK_BYTES;
  for (let offset = 0; offset < source.size;) {
    const chunk = await source.read(offset, Math.min(chunkBytes, source.size - offset));
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      yield { bytes: chunk.subarray(start, end + 1), offset: offset + start };
      start = end + 1;
    }
    if (offset + chunk.length === source.size) {
      const rest = chunk.subarray(start);
      if (isWhole(rest)) yield { bytes: rest, offset: offset + start };
      return;
    }
    if (start === 0 && chunkBytes >= MAX_LINE_BYTES) {
      const limit = formatBytes(MAX_LINE_BYTES);
      throw new UserError('damaged-file', `${source.name} has a line of over ${limit} at byte ${offset}.`);
    }
    chunkBytes = start === 0 ? chunkBytes * 2 : CHUNK_BYTES;
    offset += start;
  }
}

async function checkKind(source: ByteSource, format: { kind: string; description: string }): Promise<void> {
  const head = await source.read(0, Math.min(CHUNK_BYTES, source.size));
  if (head[0] === 0x1f && head[1] === 0x8b)
    throw new UserError('bad-input', `${source.name} is compressed with gzip. Unpack it first, with gunzip.`);
  const start = new TextDecoder().decode(head);
  // Tools such as jq may have sorted the header's keys.
  const firstLine = /^\{.*/.exec(start)?.[0] ?? '';
  const kinds = [...firstLine.matchAll(/"kind"\s*:\s*"([\w-]+)"/g)].map((match) => match[1]);
  if (kinds.includes(format.kind)) return;
  const [kind] = kinds;
  const found = source.size === 0 ? ': it is empty' : kind ? `: its kind is "${kind}"` : '';
  throw new UserError('bad-input', `${source.name} is not ${format.description}${found}.`);
}

function parseLine(bytes: Uint8Array, what: string): unknown {
  let text: string;
  try {
    text = utf8.decode(bytes);
  } catch {
    throw new UserError('damaged-file', `${what} is not valid UTF-8.`);
  }
  try {
    return text.trim() === '' ? undefined : parseJson(text, what);
  } catch (error) {
    if (!/.\{"kind":"thinktwice-/.test(text)) throw error;
    throw new UserError(
      'damaged-file',
      `${what} runs into the start of another log, since the log before it was cut short. ` +
        'Resume that one, then join them again.',
    );
  }
}

const isHeader = (value: unknown): value is { kind: string } =>
  isRecord(value) && typeof value.kind === 'string' && value.kind.startsWith('thinktwice-');

/** Streams a log through `visit`. Damage before the last line is refused with its line number. */
export async function readLog<Header extends object, Entry>(
  source: ByteSource,
  format: LogFormat<Header, Entry>,
  visit: Visitor<Header, Entry>,
): Promise<Scan<Header>> {
  await checkKind(source, format);
  let opened: { header: Header; take: ReturnType<typeof visit> } | undefined;
  let line = 0;
  let end = 0;
  let lacksLineEnd = false;
  for await (const { bytes, offset } of wholeLines(source)) {
    const what = `Line ${++line} of ${source.name}`;
    const value = parseLine(bytes, what);
    end = offset + bytes.length;
    lacksLineEnd = bytes.at(-1) !== NEWLINE;
    if (opened && isHeader(value) && !(format.joinable && value.kind === format.kind)) {
      throw new UserError(
        'bad-input',
        `${what} starts another log, of kind "${value.kind}". These can't be joined end to end: use the separate files.`,
      );
    }
    if (!opened || isHeader(value)) {
      const header = validateVersioned(format.header, format.version, value, what);
      opened = { header, take: visit(header) };
    } else if (value !== undefined) {
      const record = validate(format.record, value, what, 'damaged-file');
      try {
        opened.take(record, { offset, length: bytes.length });
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        throw new UserError(error.code, `${what}: ${error.message}`);
      }
    }
  }
  if (!opened) throw new UserError('damaged-file', `${source.name} is cut short in its first line.`);
  return { header: opened.header, tornBytes: source.size - end, lacksLineEnd };
}

/** Reads one record again, from the place where `readLog` found it or a writer put it. */
export async function readRecord<Entry>(
  source: ByteSource,
  format: { record: z.ZodType<Entry> },
  { offset, length }: Place,
): Promise<Entry> {
  const what = `The record at byte ${offset} of ${source.name}`;
  return validate(format.record, parseLine(await source.read(offset, length), what), what, 'damaged-file');
}
