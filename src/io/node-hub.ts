/** A hub repository in the Hugging Face cache on disk, where a snapshot links each path to a blob. */
import fs from 'node:fs/promises';
import path from 'node:path';
import { UserError } from '../core/errors.ts';
import { isCommit } from '../core/model-info.ts';
import { hasherFor, hashSource } from './digest.ts';
import { hasCode, onDisk } from './disk-errors.ts';
import { diskStore } from './disk-store.ts';
import {
  type HubCache,
  hubFolder,
  placesOf,
  readCommit,
  readListing,
  writeCommit,
  writeListing,
} from './hub-cache.ts';
import {
  checkHubName,
  fetchCommit,
  fetchListing,
  type Hub,
  type HubFile,
  type Listing,
} from './hub-client.ts';
import { type HubRepository, hubRepository } from './hub-repository.ts';
import { hubSettings } from './node-hub-settings.ts';
import type { RepositoryKind } from './repository.ts';
import { PATIENCE, type Patience } from './retry.ts';
import { type ByteSource, chunksOf } from './source.ts';

export interface NodeHubOptions {
  kind?: RepositoryKind;
  revision?: string;
  env?: NodeJS.ProcessEnv;
  signal?: AbortSignal;
  patience?: Patience;
}

/** With a copy at hand, a bad network is not worth waiting for. */
const ONE_QUICK_TRY: Patience = { delaysMs: [], silenceMs: 3000 };

const snapshotOf = ({ folder }: HubCache, commit: string): string => `${folder}/snapshots/${commit}`;

/** Older Python releases keep no listing, so all that is known offline is what the snapshot holds. */
async function listSnapshot(cache: HubCache, commit: string): Promise<Listing | undefined> {
  const snapshot = snapshotOf(cache, commit);
  const files = new Map<string, HubFile>();
  for (const { path: file, size } of await cache.store.list(snapshot)) {
    const source = (await cache.store.open(file))!;
    const blob = path.basename(await fs.realpath(source.path!));
    const digest = /^([0-9a-f]{40}|[0-9a-f]{64})$/.test(blob) ? blob : await hashSource(source);
    // A large file's git id is unknown here, and nothing is checked against it.
    files.set(file.slice(snapshot.length + 1), { size, digest, gitId: digest.slice(0, 40) });
  }
  return files.size > 0 ? { commit, files } : undefined;
}

function unlessUserError(error: unknown): undefined {
  if (!(error instanceof UserError)) throw error;
}

async function findListing(
  hub: Hub,
  cache: HubCache,
  revision: string,
  signal?: AbortSignal,
): Promise<Listing> {
  const known = await readCommit(cache, revision);
  const listed = known ? await readListing(cache, known) : undefined;
  const hasCopy = known && (listed || (await cache.store.list(snapshotOf(cache, known))).length > 0);
  const asked = hasCopy ? { ...hub, patience: ONE_QUICK_TRY } : hub;
  try {
    const commit = isCommit(revision) ? revision : await fetchCommit(asked, revision, signal);
    const stored = await readListing(cache, commit);
    const listing = stored ?? (await fetchListing(asked, commit, signal));
    // A shared cache may be read-only, and serves all the same.
    await remember(cache, revision, listing, !stored).catch(unlessUserError);
    return listing;
  } catch (error) {
    unlessUserError(error);
    const copy = listed ?? (known && (await listSnapshot(cache, known)));
    if (!copy) throw error;
    return copy;
  }
}

async function remember(cache: HubCache, revision: string, listing: Listing, isNew: boolean): Promise<void> {
  if (isNew) await writeListing(cache, listing);
  await writeCommit(cache, revision, listing.commit);
}

async function link(blob: string, file: string): Promise<void> {
  await fs.mkdir(path.dirname(file), { recursive: true });
  await fs.rm(file, { force: true });
  try {
    // Windows allows symbolic links only to some users.
    await fs.symlink(path.relative(path.dirname(file), blob), file).catch(() => fs.link(blob, file));
  } catch (error) {
    if (!hasCode(error, 'EEXIST')) throw error;
  }
}

async function hasContentOf(source: ByteSource, file: HubFile, signal?: AbortSignal): Promise<boolean> {
  if (source.size !== file.size) return false;
  const hasher = await hasherFor(file);
  for await (const chunk of chunksOf(source)) {
    signal?.throwIfAborted();
    hasher.update(chunk);
  }
  return hasher.digest() === file.digest;
}

export async function openNodeHub(
  id: string,
  { kind = 'model', revision = 'main', env, signal, patience = PATIENCE }: NodeHubOptions = {},
): Promise<HubRepository> {
  const { cache: root, ...settings } = await hubSettings(env);
  const hub = { id, kind, patience, ...settings };
  checkHubName(hub, revision);
  const cache = { store: diskStore(root), folder: hubFolder(hub) };
  const listing = await findListing(hub, cache, revision, signal);
  const snapshot = snapshotOf(cache, listing.commit);
  const repository = hubRepository(hub, cache, listing, (file) => `${snapshot}/${file}`);

  /** Lets Python find those of these files that we have. We do without, where links can't be made. */
  async function linkCached(files: Iterable<string>): Promise<void> {
    await onDisk('write', root, async () => {
      // Python calls a cache damaged when a branch names no snapshot.
      await fs.mkdir(path.join(root, snapshot), { recursive: true });
      for (const file of files) {
        const blob = path.join(root, placesOf(cache, listing.files.get(file)!.digest).whole);
        if ((await repository.openCached(file))?.path === blob)
          await link(blob, path.join(root, snapshot, file));
      }
    }).catch(unlessUserError);
  }

  /**
   * Python leaves a file in its commit's snapshot alone where it can't link, and names a blob by whatever ETag a
   * mirror sent. An equal file from any snapshot becomes our blob, in place of a download.
   */
  async function adoptStored(file: string, signal?: AbortSignal): Promise<void> {
    const wanted = listing.files.get(file);
    if (!wanted || (await repository.openCached(file))) return;
    await onDisk('write', root, async () => {
      for (const commit of await fs.readdir(path.join(root, cache.folder, 'snapshots'))) {
        const stored = await cache.store.open(`${snapshotOf(cache, commit)}/${file}`);
        if (!stored || !(await hasContentOf(stored, wanted, signal))) continue;
        const [from, blob] = [await fs.realpath(stored.path!), placesOf(cache, wanted.digest).whole];
        await fs.mkdir(path.dirname(path.join(root, blob)), { recursive: true });
        return fs.link(from, path.join(root, blob)).catch(() => cache.store.write(blob, chunksOf(stored)));
      }
    }).catch(unlessUserError);
  }

  // A new commit mostly keeps the files of the last.
  await linkCached((await cache.store.list(snapshot)).length === 0 ? listing.files.keys() : []);
  return {
    ...repository,
    async open(files, watch) {
      for (const file of files) await adoptStored(file, watch?.signal);
      await repository.open(files, watch);
      await linkCached(files);
      return repository.open(files);
    },
  };
}
