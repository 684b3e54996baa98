/** The logs in this browser, those of them on screen, and the one that ships with the app. */
import { create } from 'zustand';
import { persist } from 'zustand/middleware';
import type { Study } from '../../eval/study.ts';
import type { TableFormat } from '../../report/table-files.ts';
import type { TidyName } from '../../report/tidy.ts';
import type { ListedLog, OpenLog } from '../../worker/jobs/logs.ts';
import type { JudgeChoice } from '../../worker/jobs/regrade.ts';
import { keepCurrent, offerUndo } from '../stored-work.ts';
import { createTask, queueOn } from '../task.ts';
import { runJob } from '../worker-client.ts';

interface LogsState {
  listed: ListedLog[];
  /** The paths of the logs that stand side by side. They come back after a reload. */
  shown: string[];
  /** The one of them whose details are open. */
  focus?: string;
  studies: Record<string, Study>;
  /** The notes of the last import or run. */
  notes: string[];
}

export const useLogs = create<LogsState>()(
  persist((): LogsState => ({ listed: [], shown: [], studies: {}, notes: [] }), {
    name: 'thinktwice.logs',
    version: 1,
    partialize: ({ shown, focus }) => ({ shown, focus }),
  }),
);

export const logsTask = createTask();
export const importTask = createTask();
export const regradeTask = createTask();
export const saveTask = createTask();

export function focusLog(focus: string): void {
  useLogs.setState({ focus });
}

/** Takes in a newer state of a log, if that log is on screen. */
export function updateLog({ path, study }: OpenLog): void {
  const { shown, studies } = useLogs.getState();
  if (shown.includes(path)) useLogs.setState({ studies: { ...studies, [path]: study } });
}

function setShown(shown: string[]): void {
  const kept = Object.entries(useLogs.getState().studies).filter(([path]) => shown.includes(path));
  useLogs.setState({ shown, studies: Object.fromEntries(kept) });
}

async function catchUp(signal: AbortSignal): Promise<void> {
  const listed = await runJob('listLogs', undefined, { signal });
  useLogs.setState({ listed });
  setShown(useLogs.getState().shown.filter((path) => listed.some((log) => log.path === path)));
  for (const path of useLogs.getState().shown)
    if (!useLogs.getState().studies[path]) updateLog(await runJob('openLog', path, { signal }));
}

/** Lists the stored logs, and reads those on screen that are not read yet. */
export function refreshLogs(): Promise<void> {
  return logsTask.start(({ signal }) => catchUp(signal));
}

// Another tab may have added to a log on screen.
keepCurrent('logs', () =>
  logsTask.start(async ({ signal }) => {
    const sizes = new Map(useLogs.getState().listed.map(({ path, size }) => [path, size]));
    await catchUp(signal);
    const { listed, shown } = useLogs.getState();
    for (const { path, size } of listed)
      if (shown.includes(path) && size !== sizes.get(path))
        updateLog(await runJob('openLog', path, { signal }));
  }),
);

export function showLogs(paths: string[], notes: string[] = []): Promise<void> {
  setShown(paths);
  useLogs.setState({ notes });
  return refreshLogs();
}

const queueImport = queueOn(importTask);

export function importLogs(files: File[]): Promise<void> {
  return queueImport(async ({ signal }) => {
    const { paths, notes } = await runJob('importLogs', files, { signal });
    await showLogs(paths, notes);
  });
}

export async function regradeLog(path: string, judge: JudgeChoice): Promise<void> {
  await regradeTask.start(async (watch) => {
    const regraded = await runJob('regrade', { path, judge, site: document.baseURI }, watch);
    await showLogs([regraded.path], regraded.notes);
  });
  // A regrading that was stopped has still begun a log, which the list must show.
  await refreshLogs();
}

export function removeLog(path: string, name: string): Promise<void> {
  return logsTask.start(async ({ signal }) => {
    offerUndo({ kind: 'logs', name, bin: await runJob('removeLog', path) });
    await catchUp(signal);
  });
}

/** Tells a log from a file of questions by its first line. */
export async function isLog(file: File): Promise<boolean> {
  return /^\{.*"kind"\s*:\s*"thinktwice-eval"/.test(await file.slice(0, 1 << 20).text());
}

/** A tidy table of the logs at some paths, each under its name in the report. */
export function exportTidyTable(
  logs: { name: string; path: string }[],
  table: TidyName,
  format: TableFormat,
): Promise<Blob> {
  const placed = logs.map((log) => (log.path === RECORDED_LOG ? { ...log, site: document.baseURI } : log));
  return runJob('exportTidyTable', { logs: placed, table, format });
}

export const RECORDED_LOG = 'models/logs/three-questions.jsonl';

export const useRecorded = create<{ study?: Study }>(() => ({}));

/** A failure to fetch the shipped log is not shown, since the tab works without it. */
const recordedTask = createTask();

export function fetchRecorded(): Promise<void> {
  return recordedTask.start(async ({ signal }) => {
    if (useRecorded.getState().study) return;
    const study = await runJob('fetchLog', { path: RECORDED_LOG, site: document.baseURI }, { signal });
    useRecorded.setState({ study });
  });
}
