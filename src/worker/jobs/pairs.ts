import { messageOf, UserError } from '../../core/errors.ts';
import { fingerprint } from '../../core/hash.ts';
import { hashSource } from '../../io/digest.ts';
import { opfsStore } from '../../io/opfs-store.ts';
import { readLog } from '../../io/record-log-read.ts';
import { blobSource, chunksOf } from '../../io/source.ts';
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
    const folder = typeof work === 'string' ? work : folderFor(job.dataset.name, PAIRS_LOG.identity(header));
    // Storage answers slowly once the model is busy, so nothing that the page waits for may need it then.
    if (typeof work !== 'string') await saveJob(store, folder, job);
    const listed = { folder, header, size: 0, planned: header.dataset.questions, canResume: true };
    const onTally = (tally: PairsTally): void => onUpdate({ ...listed, tally });
    await make(lab, store, folder, job, { ...watch, onTally, concurrency: concurrencyOf(header.model) });
    return folder;
  });
}

/** Checks a folder of pairs, vectors included, and keeps a copy. Returns its folder in the store. */
export async function importPairs(given: File[], { signal, onProgress }: JobContext): Promise<string> {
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
  const folder = folderFor(set.datasets[0]!, await hashSource(log));
  // A folder is listed once it has its log, so that goes last. One that is here already may have grown since.
  if (!(await store.open(`${folder}/${PAIRS_FILE}`))) {
    files.delete(PAIRS_FILE);
    for (const source of [...files.values(), log])
      await store.write(`${folder}/${source.name}`, chunksOf(source));
  }
  return folder;
}

export async function exportPairs(folder: string): Promise<Blob> {
  return zipOf(await opfsStore(), folder);
}

export async function removePairs(folder: string): Promise<string> {
  const store = await opfsStore();
  const release = await store.lock(`${folder}/${PAIRS_FILE}`);
  return discard(store, folder).finally(release);
}
