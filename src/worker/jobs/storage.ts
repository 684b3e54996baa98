import { rollups, sum } from 'd3-array';
import { opfsStore } from '../../io/opfs-store.ts';
import type { Review } from '../../retrace/review.ts';
import type { JobContext } from '../job.ts';
import { archivedReviews, reviewTexts, writeArchive } from '../storage/archive.ts';
import { empty, emptyAbandoned, restore } from '../storage/bin.ts';
import {
  type Download,
  listDownloads,
  removeDownload,
  removeFromWebLlm,
  withWebLlm,
} from '../storage/downloads.ts';
import { importArchive, type Imported } from '../storage/import.ts';
import { groupByItem, ownFiles } from '../storage/items.ts';

export interface Stored {
  downloads: Download[];
  /** The user's own data, by top folder. */
  own: { folder: string; items: number; bytes: number }[];
}

export async function storedDownloads(): Promise<Download[]> {
  return withWebLlm(await listDownloads(await opfsStore()));
}

export async function listStored(): Promise<Stored> {
  const store = await opfsStore();
  await emptyAbandoned(store);
  const own = rollups(
    groupByItem(await ownFiles(store)),
    (items) => ({ items: items.length, bytes: sum(items, ({ bytes }) => bytes) }),
    ({ path }) => path.split('/')[0]!,
  ).map(([folder, amount]) => ({ folder, ...amount }));
  return {
    downloads: await storedDownloads(),
    own: own.sort((a, b) => b.bytes - a.bytes),
  };
}

export async function removeStored(download: Pick<Download, 'kind' | 'name'>): Promise<void> {
  if (download.kind === 'model') await removeFromWebLlm(download.name);
  return removeDownload(await opfsStore(), download);
}

export async function restoreDeleted(bin: string): Promise<void> {
  return restore(await opfsStore(), bin);
}

export async function emptyBins(bins: string[]): Promise<void> {
  const store = await opfsStore();
  for (const bin of bins) await empty(store, bin);
  await emptyAbandoned(store);
}

export async function exportData(reviews: Review[], watch: JobContext): Promise<Blob> {
  return writeArchive(await opfsStore(), watch, reviewTexts(reviews));
}

export async function importData(file: File, watch: JobContext): Promise<Imported & { reviews: Review[] }> {
  const reviews = await archivedReviews(file);
  return { ...(await importArchive(await opfsStore(), file, watch)), reviews };
}
