import { sum } from 'd3-array';
import { z } from 'zod';
import { messageOf, UserError } from '../../core/errors.ts';
import { fingerprint } from '../../core/hash.ts';
import { formatBytes } from '../../core/progress.ts';
import { questionSchema } from '../../core/question.ts';
import { settingsSchema } from '../../core/settings.ts';
import { parseJson, validateVersioned } from '../../core/validate.ts';
import { hashSource } from '../../io/digest.ts';
import { opfsStore } from '../../io/opfs-store.ts';
import { readLog } from '../../io/record-log-read.ts';
import { blobSource, chunksOf, readText, sourceBlob } from '../../io/source.ts';
import type { Store } from '../../io/store.ts';
import { BlobReader, BlobWriter, ZipReader, ZipWriter } from '../../io/zip.ts';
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

const PAIRS_FOLDER = 'pairs';

/** The log holds only the questions that are done, so this file keeps them all, for a resume. */
const JOB_FILE = 'job.json';
const JOB_VERSION = 1;
const MOST_ZIP_BYTES = 1e9;

const jobSchema = z.object({
  version: z.literal(JOB_VERSION),
  dataset: z.object({ name: z.string(), questions: z.array(questionSchema) }),
  settings: settingsSchema,
});

const baseName = (path: string): string => path.slice(path.lastIndexOf('/') + 1);
const belongs = (path: string): boolean =>
  [PAIRS_FILE, JOB_FILE].includes(baseName(path)) || /^vectors-\d+\.safetensors$/.test(baseName(path));

function saveJob(store: Store, folder: string, job: PairsJob): Promise<void> {
  const text = JSON.stringify({ version: JOB_VERSION, ...job });
  return store.write(`${folder}/${JOB_FILE}`, new TextEncoder().encode(text));
}

export async function readJob(store: Store, folder: string): Promise<PairsJob> {
  const source = await store.open(`${folder}/${JOB_FILE}`);
  if (!source) throw new UserError('bad-input', 'These pairs were begun elsewhere. Finish them there.');
  return validateVersioned(jobSchema, JOB_VERSION, parseJson(await readText(source), JOB_FILE), JOB_FILE);
}

/** Unpacked, it is a folder that the companion reads. */
async function zipOf(store: Store, folder: string): Promise<Blob> {
  const zip = new ZipWriter(new BlobWriter(), { level: 0 });
  for (const { path } of (await store.list(folder)).filter(({ path }) => belongs(path))) {
    const content = await sourceBlob((await store.open(path))!);
    await zip.add(`${baseName(folder)}/${baseName(path)}`, new BlobReader(content));
  }
  return zip.close();
}

async function unzipped(file: File): Promise<[string, Blob][]> {
  const limit = `the page opens zip files of up to ${formatBytes(MOST_ZIP_BYTES)}. Unpack it, and open its files`;
  try {
    if (file.size > MOST_ZIP_BYTES) throw new Error(limit);
    const listed = await new ZipReader(new BlobReader(file)).getEntries();
    const entries = listed.filter((entry) => !entry.directory).filter(({ filename }) => belongs(filename));
    if (sum(entries, (entry) => entry.uncompressedSize) > MOST_ZIP_BYTES) throw new Error(limit);
    const files: [string, Blob][] = [];
    for (const entry of entries) {
      const content = await entry.getData(new BlobWriter(), { checkCrc32: true });
      files.push([baseName(entry.filename), content]);
    }
    return files;
  } catch (error) {
    throw new UserError('damaged-file', `${file.name} can’t be unpacked: ${messageOf(error)}.`);
  }
}

/** The files of one folder of pairs, by name, from its zip or from the files themselves. */
async function pairsFiles(given: File[]): Promise<Map<string, Blob>> {
  const files: [string, Blob][] = [];
  for (const file of given) {
    if (/\.zip$/i.test(file.name)) files.push(...(await unzipped(file)));
    else if (belongs(file.name)) files.push([file.name, file]);
  }
  const logs = files.filter(([name]) => name === PAIRS_FILE).length;
  if (logs === 1) return new Map(files);
  throw new UserError(
    'bad-input',
    logs > 1
      ? 'These are several folders of pairs. Open one at a time.'
      : `There is no ${PAIRS_FILE} here. Open a zip of pairs, or all the files of a folder that \`pairs\` wrote.`,
  );
}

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

export async function removePairs(folder: string): Promise<void> {
  const store = await opfsStore();
  const release = await store.lock(`${folder}/${PAIRS_FILE}`);
  await store.remove(folder).finally(release);
}
