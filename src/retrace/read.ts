/** Reads traces from a log, or from plain rows that were made elsewhere. */
import { UserError } from '../core/errors.ts';
import type { Message } from '../core/message.ts';
import { parseJson, validate, validateVersioned } from '../core/validate.ts';
import { quoted, someOf } from '../core/values.ts';
import type { ByteSource } from '../io/source.ts';
import { isGzip, streamRows, unpackedChunks } from '../tasks/rows/bytes.ts';
import { isParquet } from '../tasks/rows/parquet.ts';
import { readTable } from '../tasks/rows/read-table.ts';
import type { Row } from '../tasks/rows/table.ts';
import {
  DEFAULT_VALIDATION_SHARE,
  fieldOf,
  isReject,
  partOf,
  type Split,
  splitOf,
  type Trace,
  TRACE_LOG,
  TRACE_PARTS,
  type TraceEntry,
  type TraceHeader,
} from './format.ts';

const HEAD_LENGTH = 2 ** 17;
/** Smaller files are read whole, which allows for any encoding. */
const STREAM_FROM_BYTES = 8e6;

/** The start of a file's content, as text. */
export async function headOf(source: ByteSource): Promise<string> {
  const decoder = new TextDecoder();
  let head = '';
  for await (const chunk of unpackedChunks(source)) {
    head += decoder.decode(chunk, { stream: true });
    if (head.length >= HEAD_LENGTH) break;
  }
  return head.trimStart();
}

/** Whether a file is Parquet, or JSONL that may be too large to hold. */
export async function isStreamed(source: ByteSource): Promise<boolean> {
  if (await isParquet(source)) return true;
  const mayBeLarge = source.size >= STREAM_FROM_BYTES || (await isGzip(source));
  return mayBeLarge && /^\{.*\}\s*\n\s*\{/.test(await headOf(source));
}

const BLOCK_BYTES = 2 ** 16;
const NEWLINE = 10;

export interface ReadTracesOptions {
  /** For rows that name no split of their own. */
  validationShare?: number;
  onNote?: (note: Message) => void;
  signal?: AbortSignal;
}

const kindOf = (line: string): string | undefined => /"kind"\s*:\s*"(thinktwice-[\w-]+)"/.exec(line)?.[1];

/** A trace log's header. Undefined for plain rows, which have none. */
export async function readTraceHeader(source: ByteSource): Promise<TraceHeader | undefined> {
  const [line = ''] = (await headOf(source)).split('\n', 1);
  const kind = kindOf(line);
  if (kind === undefined) return undefined;
  if (kind !== TRACE_LOG.kind)
    throw new UserError('bad-input', `${source.name} holds no traces: its kind is "${kind}".`);
  const what = `Line 1 of ${source.name}`;
  return validateVersioned(TRACE_LOG.header, TRACE_LOG.version, parseJson(line, what), what);
}

/** A log that is being written, or whose writer was killed, may end in half a line. */
async function withoutTornTail(source: ByteSource): Promise<ByteSource> {
  if (await isGzip(source)) return source;
  let size = source.size;
  for (let found = -1; found < 0 && size > 0; size += found + 1) {
    const length = Math.min(BLOCK_BYTES, size);
    size -= length;
    found = (await source.read(size, length)).lastIndexOf(NEWLINE);
  }
  const tail = new TextDecoder().decode(await source.read(size, source.size - size));
  try {
    // An editor may have dropped the last line end, and nothing else.
    JSON.parse(tail.trim() || '0');
    return source;
  } catch {
    return { ...source, size };
  }
}

const SPLIT_NAMES = new Map<string, Split>([
  ['train', 'train'],
  ...['validation', 'valid', 'val', 'dev', 'test'].map((name) => [name, 'validation'] as const),
]);

function plainTrace(name: string, { place, cells }: Row, validationShare: number): Trace {
  const missing = TRACE_PARTS.filter((part) => partOf(cells, part) === '');
  if (missing.length > 0) {
    throw new UserError(
      'bad-input',
      `${name}, ${place}: a trace needs text as question, draft, critique and answer, and this has no ` +
        `${missing.join(', no ')}. Its fields are ${someOf(Object.keys(cells).map(quoted), 8)}.`,
    );
  }
  const text = (field: string): string => String(fieldOf(cells, [field]) ?? '').trim();
  const question = partOf(cells, 'question');
  const split = text('split')
    ? SPLIT_NAMES.get(text('split').toLowerCase())
    : splitOf(question, validationShare);
  if (!split) {
    const found = quoted(text('split'));
    throw new UserError('bad-input', `${name}, ${place}: split is ${found}. Write train or validation.`);
  }
  return {
    id: text('id') || place,
    question,
    draft: partOf(cells, 'draft'),
    critique: partOf(cells, 'critique'),
    answer: partOf(cells, 'answer'),
    sound: /^(true|yes|1)$/i.test(text('sound')),
    split,
  };
}

async function* plainRows(source: ByteSource, { onNote }: ReadTracesOptions): AsyncGenerator<Row> {
  if (await isStreamed(source)) return yield* streamRows(source);
  const recognise = (names: string[]): number => {
    const record = Object.fromEntries(names.map((name) => [name, name]));
    return TRACE_PARTS.filter((part) => partOf(record, part) !== '').length;
  };
  const { rows, notes } = await readTable(source, { header: true, recognise, isList: () => false });
  for (const note of notes) onNote?.([`${source.name}: `, note]);
  yield* rows;
}

/** Every trace and every reject, in the file's order. Logs, JSONL and Parquet of any size are streamed. */
export async function* readTraceEntries(
  source: ByteSource,
  options: ReadTracesOptions = {},
): AsyncGenerator<TraceEntry> {
  const { validationShare = DEFAULT_VALIDATION_SHARE, signal, onNote } = options;
  const isLog = (await readTraceHeader(source)) !== undefined;
  const whole = isLog ? await withoutTornTail(source) : source;
  if (whole.size < source.size) onNote?.(`${source.name} ends in an unfinished line, which is left out.`);
  for await (const row of isLog ? streamRows(whole) : plainRows(source, options)) {
    signal?.throwIfAborted();
    const { cells } = row;
    const what = `${source.name}, ${row.place},`;
    // Logs that were joined end to end have a header each.
    if (cells.kind === TRACE_LOG.kind) validateVersioned(TRACE_LOG.header, TRACE_LOG.version, cells, what);
    else if (('rejected' in cells && 'reply' in cells) || (isLog && 'row' in cells))
      yield validate(TRACE_LOG.record, cells, what, 'damaged-file');
    else yield plainTrace(source.name, row, validationShare);
  }
}

/** The traces that passed the filters. A file without any is refused. */
export async function* readTraces(source: ByteSource, options?: ReadTracesOptions): AsyncGenerator<Trace> {
  let [kept, rejected] = [0, 0];
  for await (const entry of readTraceEntries(source, options)) {
    if (isReject(entry)) rejected++;
    else {
      kept++;
      yield entry;
    }
  }
  if (kept > 0) return;
  const why = rejected > 0 ? `: all ${rejected} were rejected, and each line says why` : '';
  throw new UserError('bad-input', `${source.name} holds no traces${why}.`);
}
