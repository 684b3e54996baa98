/** The user's own data as one zip file: the store's files under their paths, and an index. */
import { sum } from 'd3-array';
import { z } from 'zod';
import { messageOf, UserError } from '../../core/errors.ts';
import { formatBytes, type Watch } from '../../core/progress.ts';
import { parseJson, validateVersioned } from '../../core/validate.ts';
import { blobSource, chunksBlob, chunksOf } from '../../io/source.ts';
import { pathParts, staysInside, type Store } from '../../io/store.ts';
import { BlobReader, BlobWriter, type FileEntry, TextReader, ZipReader, ZipWriter } from '../../io/zip.ts';
import { checkReviewSize, readReview, type Review } from '../../retrace/review.ts';
import { isOwnData, ownFiles, type StoredFile } from './items.ts';

const ARCHIVE_VERSION = 1;
export const ARCHIVE_INDEX = 'thinktwice-data.json';
const ARCHIVE_LIMITS = { files: 20_000, bytes: 8e9, indexBytes: 8e6 };

const isPlain = (path: string): boolean =>
  path !== '' && !path.includes('\\') && staysInside(path) && pathParts(path).join('/') === path;

const indexSchema = z.object({
  version: z.literal(ARCHIVE_VERSION),
  files: z.array(
    z.object({
      path: z
        .string()
        .max(1000)
        .refine((path) => isPlain(path) && isOwnData(path), 'is no place for your data'),
      size: z.int().nonnegative(),
    }),
  ),
});

export interface ArchivedFile extends StoredFile {
  /** Fails at its end, if not before, where the content is damaged. */
  chunks(): AsyncIterable<Uint8Array>;
}

function checkLimits(files: StoredFile[], what: string, advice: string): void {
  const bytes = sum(files, ({ size }) => size);
  if (files.length <= ARCHIVE_LIMITS.files && bytes <= ARCHIVE_LIMITS.bytes) return;
  const limits = `${formatBytes(ARCHIVE_LIMITS.bytes)} and ${ARCHIVE_LIMITS.files} files`;
  const amount = `${formatBytes(bytes)} in ${files.length} files`;
  throw new UserError('bad-input', `${what} holds ${amount}, and the limits are ${limits}. ${advice}`);
}

function streamOf(chunks: AsyncIterator<Uint8Array>): ReadableStream<Uint8Array> {
  return new ReadableStream({
    async pull(controller) {
      const next = await chunks.next();
      if (next.done) controller.close();
      else controller.enqueue(next.value);
    },
  });
}

/** `texts`, by path, are packed beside the store's files. */
export async function writeArchive(
  store: Store,
  { signal, onProgress }: Watch = {},
  texts: Record<string, string> = {},
): Promise<Blob> {
  const listed = await ownFiles(store);
  checkLimits(listed, 'This browser', 'Save the largest items one by one, and delete them here.');
  const zip = new ZipWriter(new BlobWriter('application/zip'), { signal });
  const total = sum(listed, ({ size }) => size);
  const files: StoredFile[] = [];
  let done = 0;
  for (const { path } of listed) {
    onProgress?.({ label: 'Packing your data', unit: 'bytes', done, total });
    // A running job may have lengthened the file, or the user deleted it.
    const source = await store.open(path);
    if (!source) continue;
    await zip.add(path, streamOf(chunksOf(source)));
    files.push({ path, size: source.size });
    done += source.size;
  }
  for (const [path, text] of Object.entries(texts)) {
    await zip.add(path, new TextReader(text));
    files.push({ path, size: new Blob([text]).size });
  }
  await zip.add(ARCHIVE_INDEX, new TextReader(JSON.stringify({ version: ARCHIVE_VERSION, files })));
  return zip.close();
}

function damaged(name: string, cause: string): UserError {
  return new UserError(
    'damaged-file',
    `${name} can't be imported: ${cause}. Use the file as Export saved it.`,
  );
}

async function* contentOf(name: string, entry: FileEntry): AsyncGenerator<Uint8Array> {
  const { readable, writable } = new TransformStream<Uint8Array>();
  const reader = readable.getReader();
  const unpacking = entry.getData(writable, { checkCrc32: true });
  unpacking.catch((error: unknown) => reader.cancel(error).catch(() => undefined));
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
    await unpacking;
  } catch (error) {
    throw damaged(name, `${entry.filename} in it is damaged (${messageOf(error)})`);
  } finally {
    await reader.cancel().catch(() => undefined);
  }
}

async function entriesOf(file: File): Promise<Map<string, FileEntry>> {
  const entries = new Map<string, FileEntry>();
  try {
    for await (const entry of new ZipReader(new BlobReader(file)).getEntriesGenerator()) {
      if (!entry.directory) entries.set(entry.filename.replaceAll('\\', '/').normalize(), entry);
      // macOS adds a file of its own for each one that it packs.
      if (entries.size > 3 * ARCHIVE_LIMITS.files) break;
    }
  } catch (error) {
    throw damaged(file.name, `it is no zip file, or was cut short (${messageOf(error)})`);
  }
  return entries;
}

/** Checks the index and the limits, and unpacks nothing else. */
export async function readArchive(file: File): Promise<ArchivedFile[]> {
  const { name } = file;
  const entries = await entriesOf(file);
  // Some browsers unpack a download, and packing it again puts all of it in a folder. macOS also respells accents.
  const indexAt = [...entries.keys()].find((path) => path.split('/').at(-1) === ARCHIVE_INDEX);
  if (!indexAt) throw damaged(name, `it has no ${ARCHIVE_INDEX}`);
  const folder = indexAt.slice(0, -ARCHIVE_INDEX.length);
  const index = entries.get(indexAt)!;
  if (index.uncompressedSize > ARCHIVE_LIMITS.indexBytes) throw damaged(name, 'its index is too large');
  const content = await chunksBlob(contentOf(name, index));
  const what = `The index of ${name}`;
  const json = parseJson(await content.text(), what);
  const { files } = validateVersioned(indexSchema, ARCHIVE_VERSION, json, what);
  checkLimits(files, name, 'Export less at a time.');

  const paths = new Set(files.map(({ path }) => path));
  if (paths.size < files.length) throw damaged(name, 'its index names a file twice');
  return files.map(({ path, size }) => {
    const entry = entries.get(folder + path.normalize());
    if (!entry) throw damaged(name, `it lacks ${path}`);
    if (entry.uncompressedSize !== size) throw damaged(name, `${path} was changed after the export`);
    if (pathParts(path).some((_, depth, parts) => paths.has(parts.slice(0, depth).join('/'))))
      throw damaged(name, `${path} lies inside another file`);
    return { path, size, chunks: () => contentOf(name, entry) };
  });
}

/** The page keeps reviews of traces itself, so they never enter the store. */
export const isReview = ({ path }: StoredFile): boolean => path.startsWith('reviews/');

export function reviewTexts(reviews: Review[]): Record<string, string> {
  return Object.fromEntries(reviews.map((review, at) => [`reviews/${at + 1}.json`, JSON.stringify(review)]));
}

export async function archivedReviews(archive: File): Promise<Review[]> {
  const reviews: Review[] = [];
  for (const file of (await readArchive(archive)).filter(isReview)) {
    const name = `${file.path} in ${archive.name}`;
    checkReviewSize({ name, size: file.size });
    reviews.push(await readReview(blobSource(name, await chunksBlob(file.chunks()))));
  }
  return reviews;
}
