/** The logs in this browser, those of them on screen, and the one that ships with the app. */
import { create } from 'zustand';
import { persist } from 'zustand/middleware';
import type { Watch } from '../../core/progress.ts';
import type { Study } from '../../eval/study.ts';
import type { TableFormat } from '../../report/table-files.ts';
import type { Trace } from '../../report/table.ts';
import type { TidyName } from '../../report/tidy.ts';
import type { Threshold } from '../../utd/replay.ts';
import { errorOf } from '../../worker/job.ts';
import type { ListedLog, OpenLog } from '../../worker/jobs/logs.ts';
import type { JudgeChoice } from '../../worker/jobs/regrade.ts';
import { keptAs } from '../kept.ts';
import { keepCurrent, offerUndo } from '../stored-work.ts';
import { createTask } from '../task.ts';
import { openSection, useView } from '../view.ts';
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
  /** Where each log's w and τ sliders stand, and the gate that they replay, by path. */
  sliders: Record<string, Partial<Omit<Threshold, 'halt'>>>;
  /** The token budgets that were typed, by the paths of the logs that were on screen. */
  budgets: Record<string, number | undefined>;
  /** Which of the logs that ship with the app stands in for the user's. */
  recordedPath: string;
  /** Those of them that have been read, by path. */
  recorded: Record<string, Study>;
  inspection?: Inspection;
  /** The path of the log that is being written. */
  live?: string;
  /** What the toxicity classifier would download. */
  classifierBytes?: number;
}

/** The questions behind a figure. */
export interface Inspection extends Omit<Trace, 'study'> {
  path: string;
  title: string;
}

/** The logs that ship with the app, by their paths below public/. */
export const RECORDED_LOGS = [
  { path: 'models/logs/smollm3-gates.jsonl', label: 'Signals and second thoughts' },
  { path: 'models/logs/smollm3-steering.jsonl', label: 'Steering' },
  { path: 'models/logs/smollm3-thinking.jsonl', label: 'Shorter thinking' },
] as const;

export const isRecordedLog = (path: string): boolean => RECORDED_LOGS.some((log) => log.path === path);

export const useLogs = create<LogsState>()(
  persist(
    (): LogsState => ({
      listed: [],
      shown: [],
      studies: {},
      notes: [],
      sliders: {},
      budgets: {},
      recordedPath: RECORDED_LOGS[0].path,
      recorded: {},
    }),
    keptAs('thinktwice.logs', ({ shown, focus, sliders, budgets, recordedPath }) => ({
      shown,
      focus,
      sliders,
      budgets,
      recordedPath,
    })),
  ),
);

export const logsTask = createTask();
export const regradeTask = createTask();
export const saveTask = createTask();

export function focusLog(focus: string): void {
  useLogs.setState({ focus });
}

export function slide(path: string, change: LogsState['sliders'][string]): void {
  useLogs.setState(({ sliders }) => ({ sliders: { ...sliders, [path]: { ...sliders[path], ...change } } }));
}

export function setBudget(paths: string[], budget?: number): void {
  useLogs.setState(({ budgets }) => ({ budgets: { ...budgets, [paths.join()]: budget } }));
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

/** Shows those that can be read. Throws if one can't. */
export async function importLogs(files: File[], watch: Watch): Promise<void> {
  const { paths, notes, failures } = await runJob('importLogs', files, watch);
  // A stored log may have gained runs.
  useLogs.setState({ studies: {} });
  await showLogs(paths.length > 0 ? paths : useLogs.getState().shown, notes);
  if (paths.length > 0) openSection('result');
  const [first] = failures;
  if (first) throw errorOf({ ...first, message: failures.flatMap(({ message }) => [message, ' ']) });
}

export function renameLog(path: string, name: string): Promise<void> {
  return logsTask.start(async ({ signal }) => {
    await runJob('renameLog', { path, name });
    await catchUp(signal);
  });
}

export async function regradeLog(path: string, judge: JudgeChoice): Promise<void> {
  await regradeTask.start(async (watch) => {
    const regraded = await runJob('regrade', { path, judge, site: document.baseURI }, watch);
    await showLogs([regraded.path], regraded.notes);
    useView.setState({ section: 'result' });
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

/** A tidy table of the logs at some paths, each under its name in the report. */
export function exportTidyTable(
  logs: { name: string; path: string }[],
  table: TidyName,
  format: TableFormat,
): Promise<Blob> {
  const placed = logs.map((log) => (isRecordedLog(log.path) ? { ...log, site: document.baseURI } : log));
  return runJob('exportTidyTable', { logs: placed, table, format });
}

/** A failure to fetch a shipped log is not shown, since the tab works without it. */
const recordedTask = createTask();

/** The log on screen stays until the one at `path` is read. */
export function showRecorded(path = useLogs.getState().recordedPath): Promise<void> {
  return recordedTask.start(async ({ signal }) => {
    const study =
      useLogs.getState().recorded[path] ??
      (await runJob('fetchLog', { path, site: document.baseURI }, { signal }));
    useLogs.setState(({ recorded }) => ({ recordedPath: path, recorded: { ...recorded, [path]: study } }));
  });
}
