/** Writes the append-only logs of long jobs, so that a crash loses only the record in flight. */
import { UserError } from '../core/errors.ts';
import { formatBytes } from '../core/progress.ts';
import { isRecord } from '../core/values.ts';
import { type LogFormat, MAX_LINE_BYTES, type Place, readLog, type Visitor } from './record-log-read.ts';
import type { ByteSource } from './source.ts';
import { type Appender, fill, type Store } from './store.ts';

export interface LogWriter<Entry> {
  /** The length of an unfinished last record, which is cut off before the next one is written. */
  tornBytes: number;
  /** Resolves once the records are flushed. After one failure, every later call fails too. */
  append(records: readonly Entry[]): Promise<void>;
  /** Waits for pending records, and releases the lock. */
  close(): Promise<void>;
}

export function tornNote(name: string, bytes: number): string {
  return `${name} ended in an unfinished record of ${bytes} bytes, which is cut off.`;
}

export function encodeLine(value: unknown): Uint8Array {
  const bytes = new TextEncoder().encode(`${JSON.stringify(value)}\n`);
  if (bytes.length <= MAX_LINE_BYTES) return bytes;
  throw new UserError('bad-input', `A log's record can't be larger than ${formatBytes(MAX_LINE_BYTES)}.`);
}

export function encodeHeader(
  { kind, version }: { kind: string; version: number },
  header: object,
): Uint8Array {
  return encodeLine({ kind, version, ...header });
}

/** Whether a file is empty, or was cut while this very header was being written. */
async function isTornHeader(source: ByteSource, headerLine: Uint8Array): Promise<boolean> {
  if (source.size >= headerLine.length) return false;
  return (await source.read(0, source.size)).every((byte, at) => byte === headerLine[at]);
}

/**
 * Locks a log and continues it, or starts one. `visit` sees the records that are there, then each new one
 * once it is flushed. A file of another kind or another job is refused and left as it is. No new log
 * is written before the first `append`, so a job that fails at once does not claim the name.
 */
export async function openLog<Header extends object, Entry>(
  store: Store,
  path: string,
  format: LogFormat<Header, Entry>,
  header: Header,
  visit: Visitor<Header, Entry>,
): Promise<LogWriter<Entry>> {
  const headerLine = encodeHeader(format, header);
  let take: ReturnType<typeof visit> | undefined;
  let wholeBytes = 0;
  let tornBytes = 0;

  const release = await store.lock(path);
  try {
    const source = await store.open(path);
    if (source && !(await isTornHeader(source, headerLine))) {
      const scan = await readLog(source, format, (stored) => {
        const found = differences(format.identity(stored), format.identity(header, stored));
        if (found.length === 0) return (take = visit(stored));
        throw new UserError(
          'bad-input',
          `${source.name} belongs to another job: ${describeDifferences(found, ['there', 'now'])}. ` +
            'Use the same settings to resume it, or write to another file.',
        );
      });
      wholeBytes = source.size - scan.tornBytes;
      tornBytes = scan.tornBytes;
      if (scan.lacksLineEnd) await fill(await store.append(path), new TextEncoder().encode('\n'));
    } else {
      tornBytes = source?.size ?? 0;
    }
    take ??= visit(header);
  } catch (error) {
    await release();
    throw error;
  }

  let file: Appender | undefined;
  async function write(records: readonly Entry[]): Promise<void> {
    if (!file) {
      file = await store.append(path);
      if (tornBytes > 0) await file.truncate(wholeBytes);
      if (wholeBytes === 0) await file.append(headerLine);
    }
    const places: Place[] = [];
    for (const record of records) {
      const line = encodeLine(record);
      places.push({ offset: file.size, length: line.length });
      await file.append(line);
    }
    await file.flush();
    records.forEach((record, index) => take!(record, places[index]!));
  }

  // A failure stays in the queue: a record written after half a record would be damage, not a torn tail.
  let queue = Promise.resolve();
  return {
    tornBytes,
    append: (records) => (queue = queue.then(() => write(records))),
    async close() {
      // A write's error has already gone to the caller of `append`.
      await queue.catch(() => undefined);
      try {
        await file?.close();
      } finally {
        await release();
      }
    },
  };
}

const LONGEST_VALUE = 80;
const MOST_LISTED = 6;

export interface Difference {
  /** The keys down to the value: "settings.maxTokens". */
  path: string;
  first: unknown;
  second: unknown;
}

/** Where two JSON values differ. Lists are compared whole. */
export function differences(first: unknown, second: unknown, path = ''): Difference[] {
  if (!isRecord(first) || !isRecord(second)) {
    return JSON.stringify(first ?? null) === JSON.stringify(second ?? null) ? [] : [{ path, first, second }];
  }
  return [...new Set([...Object.keys(first), ...Object.keys(second)])].flatMap((key) =>
    differences(first[key], second[key], path ? `${path}.${key}` : key),
  );
}

/** "settings.maxTokens is 64 in a.jsonl and 128 now", given the sides "in a.jsonl" and "now". */
export function describeDifferences(found: readonly Difference[], sides: [string, string]): string {
  const listed = found.slice(0, MOST_LISTED).map(({ path, first, second }) => {
    const [a, b] = [first, second].map((value) => (value == null ? 'not set' : JSON.stringify(value)));
    return Math.max(a!.length, b!.length) > LONGEST_VALUE
      ? `${path} differs`
      : `${path} is ${a} ${sides[0]} and ${b} ${sides[1]}`;
  });
  if (found.length > MOST_LISTED) listed.push(`and ${found.length - MOST_LISTED} more`);
  return listed.join('; ');
}
