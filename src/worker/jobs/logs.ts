import type { Run } from '../../core/run.ts';
import { EVAL_LOG, type Header } from '../../eval/format.ts';
import { mergedLog } from '../../eval/merge.ts';
import { peekHeader, readRun, readStudies } from '../../eval/read.ts';
import type { Result, Study } from '../../eval/study.ts';
import { opfsStore } from '../../io/opfs-store.ts';
import { blobSource, type ByteSource, chunksBlob, chunksOf, sourceBlob } from '../../io/source.ts';
import { tableFile, type TableFormat } from '../../report/table-files.ts';
import { type TidyName, tidyTable } from '../../report/tidy.ts';
import type { JobContext } from '../job.ts';
import { logFiles, logPath, logSource } from '../log-files.ts';
import { fetchPublic } from '../public-file.ts';
import { discard } from '../storage/bin.ts';

export interface OpenLog {
  path: string;
  study: Study;
}

export interface ListedLog {
  path: string;
  size: number;
  /** Absent where the first line is damaged. */
  header?: Header;
}

export async function listLogs(): Promise<ListedLog[]> {
  const store = await opfsStore();
  const files = await logFiles(store);
  return Promise.all(
    files.map(async (file) => ({
      ...file,
      header: await peekHeader(await logSource(store, file.path), EVAL_LOG),
    })),
  );
}

export async function openLog(path: string): Promise<OpenLog> {
  const [opened] = await readStudies([await logSource(await opfsStore(), path)]);
  return { path, study: opened!.study };
}

const publicSource = async (path: string, site: string): Promise<ByteSource> =>
  blobSource(path, await (await fetchPublic(path, site)).blob());

/** Reads one of the app's own files, and stores nothing. */
export async function fetchLog({ path, site }: { path: string; site: string }): Promise<Study> {
  const [opened] = await readStudies([await publicSource(path, site)]);
  return opened!.study;
}

/** Checks logs and keeps a copy of each study, with its shards merged. Nothing stored is replaced. */
export async function importLogs(
  files: File[],
  { signal }: JobContext,
): Promise<{ paths: string[]; notes: string[] }> {
  const store = await opfsStore();
  const [paths, notes]: [string[], string[]] = [[], []];
  const sources = files.map((file) => blobSource(file.name, file));
  for (const opened of await readStudies(sources, (note) => notes.push(note))) {
    signal.throwIfAborted();
    const { header, files: names } = opened.study;
    const identity = [header, opened.sources.map(({ size }) => size)];
    const pathOf = (key: unknown): Promise<string> => logPath(store, header.dataset.name, key);
    // Two runs of one job can be equal in header and size, as they are when one file holds both.
    const path = paths.includes(await pathOf(identity))
      ? await pathOf([identity, names])
      : await pathOf(identity);
    const [first, ...others] = opened.sources;
    const isWholeFile = others.length === 0 && sources.includes(first!);
    if (!(await store.open(path)))
      await store.write(path, isWholeFile ? chunksOf(first!) : mergedLog(opened));
    paths.push(path);
  }
  return { paths, notes };
}

export async function exportLog(path: string): Promise<Blob> {
  return sourceBlob(await logSource(await opfsStore(), path));
}

interface TidyRequest {
  /** A log with a `site` is one of the app's own files. */
  logs: { name: string; path: string; site?: string }[];
  table: TidyName;
  format: TableFormat;
}

export async function exportTidyTable(
  { logs, table, format }: TidyRequest,
  { signal }: JobContext,
): Promise<Blob> {
  const opened = [];
  for (const { name, path, site } of logs) {
    const source = await (site ? publicSource(path, site) : logSource(await opfsStore(), path));
    opened.push({ name, ...(await readStudies([source]))[0]! });
  }
  return chunksBlob(tableFile(tidyTable(table, opened, signal), format));
}

export async function removeLog(path: string): Promise<string> {
  const store = await opfsStore();
  const release = await store.lock(path);
  return discard(store, path).finally(release);
}

/** The whole runs behind some results. `study` needs only its header and their questions. */
export async function readRuns({ path, study, results }: OpenLog & { results: Result[] }): Promise<Run[]> {
  const sources = [await logSource(await opfsStore(), path)];
  return Promise.all(results.map((result) => readRun({ study, sources }, result)));
}
