/** What this browser keeps: downloads, and the user's own data. */
import { create } from 'zustand';
import type { Watch } from '../core/progress.ts';
import { someOf } from '../core/values.ts';
import type { Stored } from '../worker/jobs/storage.ts';
import type { Download } from '../worker/storage/downloads.ts';
import { listOwn } from './cases/store.ts';
import { refreshLogs } from './evaluate/logs.ts';
import { useModel } from './model.ts';
import type { OfflinePlan } from './offline.ts';
import { createTask } from './task.ts';
import { refreshPairs } from './train/pairs.ts';
import { addReviews, begunReviews, refreshReviews } from './train/review.ts';
import { refreshTriggers, useTriggers } from './triggers.ts';
import { runJob, stopWorker } from './worker-client.ts';

interface StorageState {
  stored?: Stored;
  room?: StorageEstimate;
  /** Whether the browser has promised not to clear the storage by itself. */
  persistent?: boolean;
  /** What working offline needs, and whether it has all been stored. */
  offline?: { plan: OfflinePlan; ready?: boolean };
}

export const useStorage = create<StorageState>(() => ({}));

export const storageTask = createTask();
export const exportTask = createTask();

async function look(signal: AbortSignal): Promise<void> {
  const stored = await runJob('listStored', undefined, { signal });
  const [room, persistent] = await Promise.all([navigator.storage.estimate(), navigator.storage.persisted()]);
  useStorage.setState({ stored, room, persistent });
  useModel.setState({ downloads: stored.downloads });
  await refreshReviews();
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
  return exportTask.start(async (watch) => {
    await refreshReviews();
    const day = new Date().toISOString().slice(0, 10);
    save(`thinktwice-data-${day}.zip`, await runJob('exportData', begunReviews(), watch));
  });
}

const NAMES_SHOWN = 3;

export const countItems = (items: number): string => (items === 1 ? '1 item' : `${items} items`);

/** Says what came in. Throws if it fails. */
export async function importData(file: File, watch: Watch): Promise<string> {
  try {
    const { reviews, added, known, renamed } = await runJob('importData', file, watch);
    const joined = await addReviews(reviews);
    const skipped = known + reviews.length - joined;
    return [
      `Imported ${countItems(added + joined + renamed.length)}.`,
      skipped > 0 && `Skipped ${countItems(skipped)} that you have already.`,
      renamed.length > 0 &&
        `Where yours of the same name differs, both are kept: ${someOf(renamed, NAMES_SHOWN)}.`,
    ]
      .filter(Boolean)
      .join(' ');
  } finally {
    await Promise.all([refreshStorage(), refreshLogs(), refreshTriggers(), refreshPairs(), listOwn()]);
  }
}
