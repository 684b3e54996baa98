/** Where evaluation logs lie in the browser's store, and what it notes of each. */
import { z } from 'zod';
import { UserError } from '../core/errors.ts';
import { fingerprint } from '../core/hash.ts';
import { EVAL_LOG, type Header } from '../eval/format.ts';
import { type OpenedStudy, peekHeader, readStudies } from '../eval/read.ts';
import { differences } from '../io/record-log.ts';
import { type ByteSource, readJsonOrNothing, readText } from '../io/source.ts';
import type { Store } from '../io/store.ts';
import { summarize, totalCounts } from '../report/metrics.ts';
import { critiqueCounts } from '../report/thresholds.ts';

const FOLDER = 'logs';

export interface StoredLog {
  path: string;
  size: number;
  /** Absent where the first line is damaged. */
  header?: Header;
  /** The name that the user gave it, which stands in for its label. */
  name?: string;
}

const beside = (folder: string, path: string): string => `${folder}/${path.slice(FOLDER.length + 1)}.txt`;

export const filesOfLog = (path: string): string[] => [path, beside('names', path), beside('tallies', path)];

/** A name lies apart from its log, which is never rewritten for it. */
export async function nameOf(store: Store, path: string): Promise<string | undefined> {
  const source = await store.open(beside('names', path));
  return source && readText(source);
}

export function saveName(store: Store, path: string, name: string): Promise<void> {
  return store.write(beside('names', path), new TextEncoder().encode(name));
}

/** Newest first. */
export async function storedLogs(store: Store): Promise<StoredLog[]> {
  const files = (await store.list(FOLDER)).filter(({ path }) => path.endsWith('.jsonl'));
  return Promise.all(
    files
      .sort((a, b) => (a.path < b.path ? 1 : -1))
      .map(async (file) => ({
        ...file,
        header: await peekHeader(await logSource(store, file.path), EVAL_LOG),
        name: await nameOf(store, file.path),
      })),
  );
}

/** The stored logs that are of a header's job and go by its label, however they came here. The longest is first. */
export async function logsOfJob(store: Store, wanted: Header): Promise<StoredLog[]> {
  const isOfJob = ({ header, name }: StoredLog): unknown =>
    header &&
    [header.label ?? '', name].includes(wanted.label ?? '') &&
    header.regraded === wanted.regraded &&
    differences(EVAL_LOG.identity(header), EVAL_LOG.identity(wanted, header)).length === 0;
  return (await storedLogs(store)).filter(isOfJob).sort((a, b) => b.size - a.size);
}

/** Equal identities get the same path. A new one starts with the time. */
export async function logPath(store: Store, dataset: string, identity: unknown): Promise<string> {
  const ending = `_${fingerprint(identity)}.jsonl`;
  const known = (await store.list(FOLDER)).find(({ path }) => path.endsWith(ending));
  const time = new Date().toISOString().replace(/[-:]|\..*/g, '');
  return known?.path ?? `${FOLDER}/${time}_${dataset.replace(/\W+/g, '-').slice(0, 40)}${ending}`;
}

/** When a log was begun or opened here. */
export function timeOf(path: string): Date | undefined {
  const parts = /\/(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)_/.exec(path)?.slice(1);
  return parts && new Date(`${parts.slice(0, 3).join('-')}T${parts.slice(3).join(':')}Z`);
}

const tallySchema = z.object({ size: z.number(), finished: z.number(), planned: z.number() });
export type LogTally = z.infer<typeof tallySchema>;

/** How many of its runs a log holds. Counting reads all of it, so the count is kept until the log grows. */
export async function tallyOf(store: Store, { path, size }: StoredLog): Promise<LogTally> {
  const kept = tallySchema.safeParse(await readJsonOrNothing(await store.open(beside('tallies', path)))).data;
  if (kept?.size === size) return kept;
  const { study } = await studyIn(await logSource(store, path));
  const { done, failed, planned } = totalCounts([summarize(study, 0).counts, critiqueCounts(study)]);
  const tally = { size, finished: done + failed, planned };
  // With no room for it, it is counted again next time.
  await store
    .write(beside('tallies', path), new TextEncoder().encode(JSON.stringify(tally)))
    .catch(() => undefined);
  return tally;
}

/** For a log that holds one study. */
export const studyIn = async (source: ByteSource): Promise<OpenedStudy> => (await readStudies([source]))[0]!;

export async function logSource(store: Store, path: string): Promise<ByteSource> {
  const source = await store.open(path);
  if (!source) throw new UserError('bad-input', 'This log is no longer in the browser’s storage.');
  return source;
}
