/** A hub repository in the Hugging Face cache, laid out as Python's huggingface_hub reads and writes it. */
import { sum } from 'd3-array';
import { z } from 'zod';
import { UserError } from '../core/errors.ts';
import { isCommit } from '../core/model-info.ts';
import { download, type Download, openWhole, partialBytes } from './download.ts';
import {
  commitSchema,
  fetchFile,
  type Hub,
  type HubFile,
  type HubName,
  hubPathSchema,
  type Listing,
  sha256Schema,
} from './hub-client.ts';
import { fileIn, type Repository } from './repository.ts';
import { type ByteSource, readJsonOrNothing, readText } from './source.ts';
import type { Store } from './store.ts';

const treeSchema = z.object({
  format_version: z.literal(1),
  files: z.record(
    hubPathSchema,
    z.object({
      size: z.int().nonnegative(),
      blob_id: commitSchema,
      lfs_sha256: sha256Schema.optional(),
      lfs_size: z.int().optional(),
      xet_hash: z.string().optional(),
    }),
  ),
});

/** One repository's part of the cache. */
export interface HubCache {
  store: Store;
  folder: string;
}

export function hubFolder({ kind, id }: HubName): string {
  return `${kind}s--${id.replace('/', '--')}`;
}

export function placesOf({ folder }: HubCache, digest: string): Download['places'] {
  const whole = `${folder}/blobs/${digest}`;
  // Python can't see our locks, so our partial download has another name than Python's.
  return { whole, partial: `${whole}.thinktwice.incomplete`, lock: `.locks/${folder}/${digest}` };
}

/** The commit that a revision stood for when the hub was last asked. */
export async function readCommit({ store, folder }: HubCache, revision: string): Promise<string | undefined> {
  if (isCommit(revision)) return revision;
  const source = await store.open(`${folder}/refs/${revision}`);
  return source && commitSchema.safeParse((await readText(source)).trim()).data;
}

export async function writeCommit(cache: HubCache, revision: string, commit: string): Promise<void> {
  if ((await readCommit(cache, revision)) === commit) return;
  await cache.store.write(`${cache.folder}/refs/${revision}`, new TextEncoder().encode(commit));
}

export async function readListing({ store, folder }: HubCache, commit: string): Promise<Listing | undefined> {
  const tree = treeSchema.safeParse(
    await readJsonOrNothing(await store.open(`${folder}/trees/${commit}.json`)),
  ).data;
  if (!tree) return undefined;
  const files = Object.entries(tree.files).map(
    ([path, { size, blob_id, lfs_sha256, xet_hash }]) =>
      [path, { size, digest: lfs_sha256 ?? blob_id, gitId: blob_id, xetHash: xet_hash }] as const,
  );
  return { commit, files: new Map(files) };
}

export async function writeListing({ store, folder }: HubCache, { commit, files }: Listing): Promise<void> {
  const entries = [...files].map(([path, { size, digest, gitId, xetHash }]) => {
    const large = digest !== gitId && { lfs_sha256: digest, lfs_size: size };
    return [path, { size, blob_id: gitId, ...large, xet_hash: xetHash }];
  });
  const tree: z.infer<typeof treeSchema> = { format_version: 1, files: Object.fromEntries(entries) };
  await store.write(`${folder}/trees/${commit}.json`, new TextEncoder().encode(JSON.stringify(tree)));
}

export interface HubRepository extends Repository {
  listing: Listing;
  /** The file, if all of it is cached. */
  openCached(path: string): Promise<ByteSource | undefined>;
  /** What has arrived of a file that is being downloaded, not yet verified. */
  openPartial(path: string): Promise<ByteSource | undefined>;
}

/** One commit's files, downloaded into `cache` on demand. `otherPlace` is where else a file may lie. */
export function hubRepository(
  hub: Hub,
  cache: HubCache,
  listing: Listing,
  otherPlace?: (path: string) => string,
): HubRepository {
  const { store } = cache;
  const { commit } = listing;
  const fileAt = (path: string): HubFile => fileIn(hub.id, listing.files, path);

  async function openCached(path: string): Promise<ByteSource | undefined> {
    const { digest, size } = fileAt(path);
    const source =
      (otherPlace && (await openWhole(store, otherPlace(path), size))) ??
      (await openWhole(store, placesOf(cache, digest).whole, size));
    return source && { ...source, name: path };
  }

  /** Files with equal content are downloaded once. */
  async function missing(paths: readonly string[]): Promise<(HubFile & { path: string; have: number })[]> {
    const files = new Map<string, HubFile & { path: string; have: number }>();
    for (const path of paths) {
      if (await openCached(path)) continue;
      const file = fileAt(path);
      const have = await partialBytes(store, placesOf(cache, file.digest).partial, file.size);
      files.set(file.digest, { ...file, path, have });
    }
    return [...files.values()];
  }

  return {
    name: hub.id,
    revision: commit,
    files: new Map([...listing.files].map(([path, { size }]) => [path, size])),
    listing,
    openCached,
    openPartial: (path) => store.open(placesOf(cache, fileAt(path).digest).partial),
    missingBytes: async (paths) => sum(await missing(paths), ({ size, have }) => size - have),
    async peek(path, length, signal) {
      const start = new Uint8Array(length);
      let have = 0;
      // Not as a range, whose end the companion holds back until it has verified the whole file.
      await fetchFile(hub, { commit, path, offset: 0, size: fileAt(path).size }, signal, async ({ body }) => {
        for await (const chunk of body) {
          start.set(chunk.subarray(0, length - have), have);
          have += chunk.length;
          if (have >= length) return;
        }
      });
      return start.subarray(0, have);
    },
    async open(paths, { signal, onProgress } = {}) {
      signal?.throwIfAborted();
      const files = await missing(paths);
      const total = sum(files, ({ size }) => size);
      for (const file of files) {
        const { path, size, digest } = file;
        const onBytes = (have: number, waiting?: string): void => {
          file.have = have;
          const label = `Downloading ${hub.id}${waiting ? ` (${waiting})` : ''}`;
          onProgress?.({ label, unit: 'bytes', done: sum(files, (each) => each.have), total });
        };
        await download(store, {
          name: path,
          size,
          digest,
          places: placesOf(cache, digest),
          request: (offset, use) => fetchFile(hub, { commit, path, offset, size }, signal, use),
          retryPolicy: hub.retryPolicy,
          signal,
          onBytes,
        });
        if (file.have < size) onBytes(size);
      }
      const sources = await Promise.all(paths.map(openCached));
      if (sources.every((source) => source !== undefined)) return sources;
      throw new UserError('download-failed', `${hub.id} was deleted during its download. Try again.`);
    },
  };
}
