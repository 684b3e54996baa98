import { messageOf, UserError } from '../../core/errors.ts';
import { fingerprint } from '../../core/hash.ts';
import { hashSource } from '../../io/digest.ts';
import { peekHeader } from '../../eval/read.ts';
import { opfsStore } from '../../io/opfs-store.ts';
import { differences } from '../../io/record-log.ts';
import { readLog } from '../../io/record-log-read.ts';
import { blobSource, type ByteSource, chunksOf } from '../../io/source.ts';
import type { Store } from '../../io/store.ts';
import {
  emptyTally,
  PAIRS_FILE,
  PAIRS_LOG,
  type PairsHeader,
  type PairsTally,
  plannedPairs,
  tallyRecord,
} from '../../steering/pairs/format.ts';
import { makePairs as make, pairsHeader, type PairsJob } from '../../steering/pairs/make.ts';
import { openPairs } from '../../steering/pairs/pair-set.ts';
import { currentLab } from '../host.ts';
import { concurrencyOf, inTurn, type JobContext } from '../job.ts';
import { JOB_FILE, PAIRS_FOLDER, pairsFiles, readJob, saveJob, zipOf } from '../pairs-store.ts';
import { discard } from '../storage/bin.ts';

export interface ListedPairs {
  folder: string;
  size: number;
  tally: PairsTally;
  /** The questions that it holds when it is finished. */
  planned: number;
  canResume: boolean;
  /** Absent where the log is damaged, as `fault` then says. */
  header?: PairsHeader;
  fault?: string;
}

const folderFor = (dataset: string, identity: unknown): string =>
  `${PAIRS_FOLDER}/${dataset.replace(/\W+/g, '-').slice(0, 40)}_${fingerprint(identity)}`;

async function describe(store: Store, folder: string): Promise<ListedPairs> {
  const files = await store.list(folder);
  const size = files.reduce((sum, file) => sum + file.size, 0);
  const canResume = files.some(({ path }) => path === `${folder}/${JOB_FILE}`);
  let tally = emptyTally();
  try {
    const source = (await store.open(`${folder}/${PAIRS_FILE}`))!;
    const { header } = await readLog(
      source,
      PAIRS_LOG,
      () => (record) => void (tally = tallyRecord(tally, record)),
    );
    return { folder, size, tally, canResume, header, planned: plannedPairs(header) };
  } catch (error) {
    return { folder, size, tally, canResume: false, planned: 0, fault: messageOf(error) };
  }
}

export async function listPairs(): Promise<ListedPairs[]> {
  const store = await opfsStore();
  const logs = (await store.list(PAIRS_FOLDER)).filter(({ path }) => path.endsWith(`/${PAIRS_FILE}`));
  const folders = logs.map(({ path }) => path.slice(0, path.lastIndexOf('/'))).sort();
  return Promise.all(folders.map((folder) => describe(store, folder)));
}

/** The stored folders of a header's job, however they came here. The one with the most questions done is first. */
async function foldersOfJob(wanted: PairsHeader): Promise<string[]> {
  const isOfJob = ({ header }: ListedPairs): unknown =>
    header && differences(PAIRS_LOG.identity(header), PAIRS_LOG.identity(wanted, header)).length === 0;
  return (await listPairs())
    .filter(isOfJob)
    .sort((a, b) => b.size - a.size)
    .map(({ folder }) => folder);
}

/** `work` is a new job, or the folder of one to resume. An equal job gets the same folder, and so resumes too. */
export function makePairs(
  work: PairsJob | string,
  { onUpdate, ...watch }: JobContext<ListedPairs>,
): Promise<string> {
  return inTurn(async () => {
    watch.signal.throwIfAborted();
    const store = await opfsStore();
    const lab = currentLab();
    const job = typeof work === 'string' ? await readJob(store, work) : work;
    if (job.dataset.questions.some(({ kind }) => kind === 'code'))
      throw new UserError(
        'bad-input',
        'The page makes no pairs from code tasks. Use `thinktwice pairs --run-code`, and open its folder here.',
      );
    const header = pairsHeader(lab, job);
    const folder =
      typeof work === 'string'
        ? work
        : ((await foldersOfJob(header))[0] ?? folderFor(job.dataset.name, PAIRS_LOG.identity(header)));
    // Storage answers slowly once the model is busy, so nothing that the page waits for may need it then.
    if (typeof work !== 'string') await saveJob(store, folder, job);
    const listed = { folder, header, size: 0, planned: header.dataset.questions, canResume: true };
    const onTally = (tally: PairsTally): void => onUpdate({ ...listed, tally });
    await make(lab, store, folder, job, { ...watch, onTally, concurrency: concurrencyOf(header.model) });
    return folder;
  });
}

/** Whether the shorter of two logs is the start of the longer. */
async function areOneLog(first: ByteSource, second: ByteSource): Promise<boolean> {
  const size = Math.min(first.size, second.size);
  const [a, b] = await Promise.all([first, second].map((log) => hashSource({ ...log, size })));
  return a === b;
}

/** Checks a folder of pairs, vectors included, and keeps it once. A copy that has got further completes the stored one. */
export async function importPairs(
  given: File[],
  { signal, onProgress }: JobContext,
): Promise<{ folder: string; isNew: boolean }> {
  const store = await opfsStore();
  const files = new Map([...(await pairsFiles(given))].map(([name, blob]) => [name, blobSource(name, blob)]));
  const dropped = { ...store, open: async (path: string) => files.get(path.slice(path.indexOf('/') + 1)) };
  const set = await openPairs([{ store: dropped, folder: 'pairs' }]);
  const { layers } = set.model;
  for (let layer = 0; layer < layers; layer++) {
    signal.throwIfAborted();
    onProgress({ label: 'Checking the vectors', unit: 'items', done: layer, total: layers });
    await set.readLayer(layer, set.pairs);
  }
  const log = files.get(PAIRS_FILE)!;
  let folder = folderFor(set.datasets[0]!, await hashSource(log));
  for (const known of await foldersOfJob((await peekHeader(log, PAIRS_LOG))!)) {
    const stored = (await store.open(`${known}/${PAIRS_FILE}`))!;
    if (!(await areOneLog(stored, log))) continue;
    if (stored.size >= log.size) return { folder: known, isNew: false };
    folder = known;
    break;
  }
  // A folder is listed once it has its log, so that goes last.
  files.delete(PAIRS_FILE);
  const release = await store.lock(`${folder}/${PAIRS_FILE}`);
  try {
    for (const source of [...files.values(), log])
      await store.write(`${folder}/${source.name}`, chunksOf(source));
  } finally {
    await release();
  }
  return { folder, isNew: true };
}

export async function exportPairs(folder: string): Promise<Blob> {
  return zipOf(await opfsStore(), folder);
}

export async function removePairs(folder: string): Promise<string> {
  const store = await opfsStore();
  const release = await store.lock(`${folder}/${PAIRS_FILE}`);
  return discard(store, folder).finally(release);
}
