import { checkHubName, fetchCommit, fetchListing } from './hub-client.ts';
import {
  hubFolder,
  hubRepository,
  placesOf,
  readCommit,
  readListing,
  writeCommit,
  writeListing,
} from './hub-repository.ts';
import {
  fileIn,
  type LocalOptions,
  localRepository,
  type Repository,
  type RepositoryKind,
} from './repository.ts';
import { HUB_RETRY_POLICY, type RetryPolicy } from './retry.ts';
import { blobSource } from './source.ts';
import type { Store } from './store.ts';

export interface BrowserRepositoryOptions {
  /** https://huggingface.co, or our own server's /hub. */
  endpoint: string;
  revision?: string;
  kind?: RepositoryKind;
  signal?: AbortSignal;
  retryPolicy?: RetryPolicy;
}

/**
 * Once a file is downloaded, a branch stays at that commit and opens without any request: a change on the
 * hub must not start a download by surprise, or break a model that was prepared for use offline.
 */
export async function openBrowserRepository(
  id: string,
  store: Store,
  {
    endpoint,
    revision = 'main',
    kind = 'model',
    signal,
    retryPolicy = HUB_RETRY_POLICY,
  }: BrowserRepositoryOptions,
): Promise<Repository> {
  const hub = { id, kind, endpoint, retryPolicy };
  checkHubName(hub, revision);
  // Removing this folder forgets the revision too.
  const cache = { store, folder: `hub/${hubFolder(hub)}` };
  const commit = (await readCommit(cache, revision)) ?? (await fetchCommit(hub, revision, signal));
  let stored = await readListing(cache, commit);
  const listing = stored ?? (await fetchListing(hub, commit, signal));
  const repository = hubRepository(hub, cache, listing);
  return {
    ...repository,
    async open(paths, watch) {
      const sources = await repository.open(paths, watch);
      if (!stored) await writeListing(cache, listing);
      stored = listing;
      await writeCommit(cache, revision, commit);
      return sources;
    },
    async release(paths) {
      for (const path of paths)
        await store.remove(placesOf(cache, fileIn(id, listing.files, path).digest).whole);
    },
  };
}

/** Files dropped on the page, by their paths within the folder. They are read once, for the revision. */
export function blobRepository(
  name: string,
  files: Iterable<readonly [string, Blob]>,
  options: LocalOptions = {},
): Promise<Repository> {
  const visible = [...files].filter(([path]) => !/(^|\/)\./.test(path));
  return localRepository(
    name,
    new Map(visible.map(([path, blob]) => [path, blobSource(path, blob)])),
    options,
  );
}
