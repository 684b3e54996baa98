/** Keeps every tab's lists of stored work current, and lets a deletion be undone. */
import { create } from 'zustand';
import type { JobName } from '../worker/jobs.ts';
import { createTask, queueOn } from './task.ts';
import { onJobEnded, runJob } from './worker-client.ts';

const KINDS = ['logs', 'pairs', 'triggers', 'cases', 'reviews'] as const;
export type WorkKind = (typeof KINDS)[number];

/** The jobs that write, even where they fail or are stopped. */
const CHANGES: Partial<Record<JobName, readonly WorkKind[]>> = {
  evaluate: ['logs'],
  regrade: ['logs'],
  importLogs: ['logs'],
  renameLog: ['logs'],
  removeLog: ['logs'],
  makePairs: ['pairs'],
  importPairs: ['pairs'],
  removePairs: ['pairs'],
  fit: ['triggers'],
  importTrigger: ['triggers'],
  removeTrigger: ['triggers'],
  changeCases: ['cases'],
  importCases: ['cases'],
  removeCase: ['cases'],
  importData: KINDS,
  restoreDeleted: KINDS,
};

const refreshers = new Map<WorkKind, () => Promise<void>>();

/** Has `refresh` called when another tab changes this kind of work, and when a deletion is undone. */
export function keepCurrent(kind: WorkKind, refresh: () => Promise<void>): void {
  refreshers.set(kind, refresh);
}

let channel: BroadcastChannel | undefined;

/** Tells the other tabs that this kind of work has changed. */
export const announce = (kind: WorkKind): void => channel?.postMessage(kind);

export function followOtherTabs(): void {
  channel = new BroadcastChannel('thinktwice-stored-work');
  channel.onmessage = ({ data }: MessageEvent<WorkKind>) => void refreshers.get(data)?.();
  onJobEnded((name) => CHANGES[name]?.forEach(announce));
}

export interface Deleted {
  kind: WorkKind;
  name: string;
  bin: string;
}

export const useDeleted = create<{ deleted: Deleted[] }>(() => ({ deleted: [] }));

export const undoTask = createTask();
const inTurn = queueOn(undoTask);

export function offerUndo(item: Deleted): void {
  useDeleted.setState(({ deleted }) => ({ deleted: [...deleted, item] }));
}

/** Puts back the last thing that was deleted. */
export function undoDeletion(): Promise<void> {
  return inTurn(async () => {
    const last = useDeleted.getState().deleted.at(-1);
    if (!last) return;
    await runJob('restoreDeleted', last.bin);
    useDeleted.setState(({ deleted }) => ({ deleted: deleted.filter((item) => item !== last) }));
    await refreshers.get(last.kind)?.();
  });
}

/** Frees the space of all that was deleted. */
export function confirmDeletions(): Promise<void> {
  const bins = useDeleted.getState().deleted.map(({ bin }) => bin);
  useDeleted.setState({ deleted: [] });
  return inTurn(() => runJob('emptyBins', bins));
}
