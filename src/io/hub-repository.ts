import { UserError } from '../core/errors.ts';
import { download, openWhole, partialBytes } from './download.ts';
import { type HubCache, placesOf } from './hub-cache.ts';
import { fetchFile, type Hub, type HubFile, type Listing } from './hub-client.ts';
import { fileIn, type Repository } from './repository.ts';
import type { ByteSource } from './source.ts';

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

  const sum = (numbers: number[]): number => numbers.reduce((a, b) => a + b, 0);

  return {
    name: hub.id,
    revision: commit,
    files: new Map([...listing.files].map(([path, { size }]) => [path, size])),
    listing,
    openCached,
    openPartial: (path) => store.open(placesOf(cache, fileAt(path).digest).partial),
    missingBytes: async (paths) => sum((await missing(paths)).map(({ size, have }) => size - have)),
    async open(paths, { signal, onProgress } = {}) {
      signal?.throwIfAborted();
      const files = await missing(paths);
      const total = sum(files.map(({ size }) => size));
      for (const file of files) {
        const { path, size, digest } = file;
        const onBytes = (have: number, waiting?: string): void => {
          file.have = have;
          const label = `Downloading ${hub.id}${waiting ? ` (${waiting})` : ''}`;
          onProgress?.({ label, unit: 'bytes', done: sum(files.map((each) => each.have)), total });
        };
        await download(store, {
          name: path,
          size,
          digest,
          places: placesOf(cache, digest),
          request: (offset, use) => fetchFile(hub, { commit, path, offset, size }, signal, use),
          patience: hub.patience,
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
