import { sum } from 'd3-array';
import type { Run } from '../../core/run.ts';
import { EVAL_LOG, type Header } from '../../eval/format.ts';
import { mergedLog } from '../../eval/merge.ts';
import {
  HEADER_BYTES,
  joinStudies,
  type OpenedStudy,
  peekHeader,
  readRun,
  readStudies,
} from '../../eval/read.ts';
import { type Result, resultsOf, type Study } from '../../eval/study.ts';
import { opfsStore } from '../../io/opfs-store.ts';
import { encodeHeader } from '../../io/record-log.ts';
import type { Store } from '../../io/store.ts';
import { blobSource, type ByteSource, chunksBlob, chunksOf, sourceBlob } from '../../io/source.ts';
import { tableFile, type TableFormat } from '../../report/table-files.ts';
import { type TidyName, tidyTable } from '../../report/tidy.ts';
import { type Failure, failureOf, type JobContext } from '../job.ts';
import {
  logPath,
  logsOfJob,
  logSource,
  type LogTally,
  nameOf,
  saveName,
  filesOfLog,
  type StoredLog,
  storedLogs,
  studyIn,
  tallyOf,
  timeOf,
} from '../log-files.ts';
import { fetchPublic } from '../public-file.ts';
import { discard } from '../storage/bin.ts';

export interface OpenLog {
  path: string;
  study: Study;
}

export interface ListedLog extends StoredLog {
  time?: Date;
  /** Absent where the log is damaged. */
  tally?: LogTally;
}

export async function listLogs(): Promise<ListedLog[]> {
  const store = await opfsStore();
  const listed = [];
  for (const log of await storedLogs(store))
    listed.push({ ...log, time: timeOf(log.path), tally: await tallyOf(store, log).catch(() => undefined) });
  return listed;
}

export async function renameLog({ path, name }: { path: string; name: string }): Promise<void> {
  return saveName(await opfsStore(), path, name);
}

export async function openLog(path: string): Promise<OpenLog> {
  const { study } = await studyIn(await logSource(await opfsStore(), path));
  return { path, study };
}

const publicSource = async (path: string, site: string): Promise<ByteSource> =>
  blobSource(path, await (await fetchPublic(path, site)).blob());

/** Reads one of the app's own files, and stores nothing. */
export async function fetchLog({ path, site }: { path: string; site: string }): Promise<Study> {
  return (await studyIn(await publicSource(path, site))).study;
}

/** The stored log that a study is a copy, a part or a continuation of. It gains the runs that it lacks. */
async function joinStored(
  store: Store,
  given: ByteSource,
  header: Header,
): Promise<{ path: string; gained: number } | undefined> {
  const count = ({ study }: OpenedStudy): number =>
    sum(study.questions.keys(), (at) => resultsOf(study, at).length);
  for (const { path, header: stored } of await logsOfJob(store, header)) {
    if (stored!.model.backend !== header.model.backend) continue;
    const [kept, added] = [
      await studyIn(await logSource(store, path)).catch(() => undefined),
      await studyIn(given),
    ];
    if (!kept) continue;
    const before = count(kept);
    // A renamed log is saved with its name as its label.
    added.study.header.label = stored!.label;
    if (joinStudies([kept, added]).length > 1) continue;
    const gained = count(kept) - before;
    if (gained > 0) {
      const release = await store.lock(path);
      await store.write(path, mergedLog(kept)).finally(release);
    }
    return { path, gained };
  }
  return undefined;
}

/** Checks logs and keeps each study once, with its shards merged. No stored run is replaced. */
export async function importLogs(
  files: File[],
  { signal }: JobContext,
): Promise<{ paths: string[]; notes: string[]; failures: Failure[] }> {
  const store = await opfsStore();
  const [paths, notes, failures]: [Set<string>, string[], Failure[]] = [new Set(), [], []];
  const sources: ByteSource[] = [];
  for (const source of files.map((file) => blobSource(file.name, file))) {
    try {
      // A damaged log must not keep the others out.
      if (files.length > 1) await readStudies([source]);
      sources.push(source);
    } catch (error) {
      failures.push(failureOf(error));
    }
  }
  for (const opened of await readStudies(sources, (note) => notes.push(note))) {
    signal.throwIfAborted();
    const [first, ...others] = opened.sources;
    const { name } = first!;
    const isWholeFile = others.length === 0 && sources.includes(first!);
    const source = isWholeFile ? first! : blobSource(name, await chunksBlob(mergedLog(opened)));
    const header = (await peekHeader(source, EVAL_LOG)) ?? opened.study.header;
    const joined = await joinStored(store, source, header);
    const path = joined?.path ?? (await logPath(store, header.dataset.name, crypto.randomUUID()));
    if (!joined) await store.write(path, chunksOf(source));
    else if (joined.gained > 0)
      notes.push(`${name} added ${joined.gained} runs to a log that was here already.`);
    else notes.push(`${name} was here already.`);
    paths.add(path);
  }
  return { paths: [...paths], notes, failures };
}

/** A renamed log takes its name along, as its label. */
export async function exportLog(path: string): Promise<Blob> {
  const store = await opfsStore();
  const [source, name] = [await logSource(store, path), await nameOf(store, path)];
  const [whole, header] = [await sourceBlob(source), await peekHeader(source, EVAL_LOG)];
  if (name === undefined || !header) return whole;
  const headerBytes = (await source.read(0, Math.min(source.size, HEADER_BYTES))).indexOf(0x0a) + 1;
  const renamed = encodeHeader(EVAL_LOG, { ...header, label: name || undefined });
  return new Blob([renamed as Uint8Array<ArrayBuffer>, whole.slice(headerBytes)]);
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
    opened.push({ name, ...(await studyIn(source)) });
  }
  return chunksBlob(tableFile(tidyTable(table, opened, signal), format));
}

export async function removeLog(path: string): Promise<string> {
  const store = await opfsStore();
  const release = await store.lock(path);
  return discard(store, filesOfLog(path)).finally(release);
}

/** The whole runs behind some results. `study` needs only its header and their questions. */
export async function readRuns({ path, study, results }: OpenLog & { results: Result[] }): Promise<Run[]> {
  const sources = [await logSource(await opfsStore(), path)];
  return Promise.all(results.map((result) => readRun({ study, sources }, result)));
}
