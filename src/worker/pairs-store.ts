/** Folders of pairs in the browser's store, and as zip files. */
import { sum } from 'd3-array';
import { z } from 'zod';
import { messageOf, UserError } from '../core/errors.ts';
import { formatBytes } from '../core/progress.ts';
import { questionSchema } from '../core/question.ts';
import { settingsSchema } from '../core/settings.ts';
import { parseJson, validateVersioned } from '../core/validate.ts';
import { readText, sourceBlob } from '../io/source.ts';
import type { Store } from '../io/store.ts';
import { BlobReader, BlobWriter, ZipReader, ZipWriter } from '../io/zip.ts';
import { PAIRS_FILE, PAIRS_LOG } from '../steering/pairs/format.ts';
import type { PairsJob } from '../steering/pairs/make.ts';

export const PAIRS_FOLDER = 'pairs';

/** The log holds only the questions that are done, so this file keeps them all, for a resume. */
export const JOB_FILE = 'job.json';
const JOB_VERSION = 1;
const MOST_ZIP_BYTES = 1e9;

const jobSchema = z.object({
  version: z.literal(JOB_VERSION),
  dataset: z.object({ name: z.string(), questions: z.array(questionSchema) }),
  settings: settingsSchema,
});

/** Without what a browser or a file manager adds to the name of a copy. */
const baseName = (path: string): string =>
  path.slice(path.lastIndexOf('/') + 1).replace(/(?: ?\(\d+\)| (?:- )?copy(?: \d+)?)+(?=\.\w+$)/i, '');
export const isPairsPart = (path: string): boolean =>
  [PAIRS_FILE, JOB_FILE].includes(baseName(path)) || /^vectors-\d+\.safetensors$/.test(baseName(path));

export function saveJob(store: Store, folder: string, job: PairsJob): Promise<void> {
  const text = JSON.stringify({ version: JOB_VERSION, ...job });
  return store.write(`${folder}/${JOB_FILE}`, new TextEncoder().encode(text));
}

export async function readJob(store: Store, folder: string): Promise<PairsJob> {
  const source = await store.open(`${folder}/${JOB_FILE}`);
  if (!source) throw new UserError('bad-input', 'These pairs were begun elsewhere. Finish them there.');
  return validateVersioned(jobSchema, JOB_VERSION, parseJson(await readText(source), JOB_FILE), JOB_FILE);
}

/** Unpacked, it is a folder that the companion reads. */
export async function zipOf(store: Store, folder: string): Promise<Blob> {
  const zip = new ZipWriter(new BlobWriter(), { level: 0 });
  for (const { path } of (await store.list(folder)).filter(({ path }) => isPairsPart(path))) {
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
    const entries = listed
      .filter((entry) => !entry.directory)
      .filter(({ filename }) => isPairsPart(filename));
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
export async function pairsFiles(given: File[]): Promise<Map<string, Blob>> {
  const files: [string, Blob][] = [];
  for (const file of given) {
    const start = await file.slice(0, 1 << 16).text();
    if (start.startsWith('PK')) files.push(...(await unzipped(file)));
    else if (start.includes(`"${PAIRS_LOG.kind}"`)) files.push([PAIRS_FILE, file]);
    else if (isPairsPart(file.name)) files.push([baseName(file.name), file]);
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
