/** What this browser keeps: downloads, and the user's own data. */
import { create } from 'zustand';
import { joinReviews } from '../retrace/review.ts';
import type { Stored } from '../worker/jobs/storage.ts';
import type { Download } from '../worker/storage/downloads.ts';
import type { Imported } from '../worker/storage/import.ts';
import { listOwn } from './cases/store.ts';
import { refreshLogs } from './evaluate/logs.ts';
import { useModel } from './model.ts';
import { createTask } from './task.ts';
import { refreshPairs } from './train/pairs.ts';
import { begunReviews, changeReviews } from './train/review.ts';
import { refreshTriggers, useTriggers } from './triggers.ts';
import { runJob, stopWorker } from './worker-client.ts';

interface StorageState {
  stored?: Stored;
  room?: StorageEstimate;
  /** Whether the browser has promised not to clear the storage by itself. */
  persistent?: boolean;
  imported?: Imported;
}

export const useStorage = create<StorageState>(() => ({}));

export const storageTask = createTask();
export const transferTask = createTask();

async function look(signal: AbortSignal): Promise<void> {
  const stored = await runJob('listStored', undefined, { signal });
  const [room, persistent] = await Promise.all([navigator.storage.estimate(), navigator.storage.persisted()]);
  useStorage.setState({ stored, room, persistent });
}

export function refreshStorage(): Promise<void> {
  return storageTask.start(({ signal }) => look(signal));
}

/** "owner/name:Q4_K_M" is one file of the repository "owner/name". */
export function holdsModel({ kind, name }: Download, model?: string): boolean {
  return kind === 'model' && (model === name || (model?.startsWith(`${name}:`) ?? false));
}

export function removeDownload(download: Download): Promise<void> {
  return storageTask.start(async ({ signal }) => {
    const { info, started, choice, catalog } = useModel.getState();
    if (holdsModel(download, info?.name)) {
      stopWorker();
      useModel.setState({ info: undefined });
    }
    // The next visit must not ask the hub about it, nor a button promise "no download".
    if (holdsModel(download, started?.id)) useModel.setState({ started: undefined });
    if (holdsModel(download, choice.id))
      useModel.setState({
        needs: undefined,
        bytes: catalog.find(({ id }) => id === choice.id)?.downloadBytes,
      });
    useTriggers.setState({ missing: {} });
    await runJob('removeStored', download, { signal }).finally(() => look(signal));
  });
}

export function exportData(save: (name: string, content: Blob) => void): Promise<void> {
  return transferTask.start(async (watch) => {
    const day = new Date().toISOString().slice(0, 10);
    save(`thinktwice-data-${day}.zip`, await runJob('exportData', begunReviews(), watch));
  });
}

export async function importData(file: File): Promise<void> {
  useStorage.setState({ imported: undefined });
  await transferTask.start(async (watch) => {
    const { reviews: others, added, known, renamed } = await runJob('importData', file, watch);
    let joined = 0;
    changeReviews((own) => {
      const all = joinReviews(own, others);
      joined = all.added;
      return all.reviews;
    });
    useStorage.setState({
      imported: { added: added + joined, known: known + others.length - joined, renamed },
    });
  });
  await Promise.all([refreshStorage(), refreshLogs(), refreshTriggers(), refreshPairs(), listOwn()]);
}
