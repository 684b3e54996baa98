/** A hub repository in the Hugging Face cache on disk, where a snapshot links each path to a blob. */
import fs from 'node:fs/promises';
import path from 'node:path';
import { UserError } from '../core/errors.ts';
import { isCommit } from '../core/model-info.ts';
import { feed, hasherFor, hashSource } from './digest.ts';
import { hasCode, onDisk } from './disk.ts';
import { diskStore } from './disk-store.ts';
import {
  checkHubName,
  fetchCommit,
  fetchListing,
  fetchServedCommit,
  type Hub,
  type HubFile,
  type Listing,
} from './hub-client.ts';
import {
  type HubCache,
  hubFolder,
  hubRepository,
  type HubRepository,
  placesOf,
  readCommit,
  readListing,
  writeCommit,
  writeListing,
} from './hub-repository.ts';
import { expandHome, hubCacheFolder, hubHome } from './node-paths.ts';
import type { RepositoryKind } from './repository.ts';
import { HUB_RETRY_POLICY, type RetryPolicy } from './retry.ts';
import { type ByteSource, chunksOf } from './source.ts';

export interface HubSettings {
  cache: string;
  endpoint: string;
  token?: string;
  offline: boolean;
}

const isOn = (value = ''): boolean => /^(1|on|yes|true)$/i.test(value);

/** Reads the variables of Python's huggingface_hub, with its defaults. */
export async function hubSettings(env: NodeJS.ProcessEnv = process.env): Promise<HubSettings> {
  const endpoint = env.HF_ENDPOINT || 'https://huggingface.co';
  if (!/^https?:\/\/[^@]+$/i.test(endpoint) || !URL.canParse(endpoint)) {
    throw new UserError(
      'bad-input',
      'HF_ENDPOINT must be an http or https address, without a password in it.',
    );
  }
  const saved = (): Promise<string> =>
    fs.readFile(expandHome(env.HF_TOKEN_PATH || path.join(hubHome(env), 'token')), 'utf8').catch(() => '');
  const token = isOn(env.HF_HUB_DISABLE_IMPLICIT_TOKEN)
    ? ''
    : (env.HF_TOKEN || env.HUGGING_FACE_HUB_TOKEN || (await saved())).trim();
  if (!/^[!-~]*$/.test(token)) {
    throw new UserError('bad-input', 'HF_TOKEN or the saved login holds a character that no token has.');
  }
  return {
    cache: hubCacheFolder(env),
    endpoint,
    token: token || undefined,
    offline: isOn(env.HF_HUB_OFFLINE || env.TRANSFORMERS_OFFLINE),
  };
}

export interface NodeHubOptions {
  kind?: RepositoryKind;
  revision?: string;
  env?: NodeJS.ProcessEnv;
  signal?: AbortSignal;
  retryPolicy?: RetryPolicy;
}

/** For a repository that is cached already, where a bad network is not worth waiting for. */
const NO_RETRIES: RetryPolicy = { delaysMs: [], idleTimeoutMs: 3000 };

const snapshotOf = ({ folder }: HubCache, commit: string): string => `${folder}/snapshots/${commit}`;

/** Lists a snapshot's files, for offline use of a cache in which an older huggingface_hub saved no listing. */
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
  const asked = hasCopy ? { ...hub, retryPolicy: NO_RETRIES } : hub;
  async function listingOf(commit: string): Promise<Listing> {
    const stored = await readListing(cache, commit);
    const listing = stored ?? (await fetchListing(asked, commit, signal));
    // A shared cache may be read-only, and can still be used.
    await remember(cache, revision, listing, !stored).catch(unlessUserError);
    return listing;
  }
  try {
    if (isCommit(revision)) return await listingOf(revision);
    return await listingOf(await fetchCommit(asked, revision, signal)).catch(async (error: unknown) => {
      const isUnlisted = error instanceof UserError && error.code === 'model-not-found';
      const served = isUnlisted && (await fetchServedCommit(asked, revision, signal));
      if (!served) throw error;
      return listingOf(served);
    });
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
  return (await feed(await hasherFor(file), source, { signal })).digest() === file.digest;
}

export async function openNodeHub(
  id: string,
  { kind = 'model', revision = 'main', env, signal, retryPolicy = HUB_RETRY_POLICY }: NodeHubOptions = {},
): Promise<HubRepository> {
  const { cache: root, ...settings } = await hubSettings(env);
  const hub = { id, kind, retryPolicy, ...settings };
  checkHubName(hub, revision);
  const cache = { store: diskStore(root), folder: hubFolder(hub) };
  const listing = await findListing(hub, cache, revision, signal);
  const snapshot = snapshotOf(cache, listing.commit);
  const repository = hubRepository(hub, cache, listing, (file) => `${snapshot}/${file}`);

  /** Links cached blobs into the snapshot, where Python looks for them. We don't need the links, so this may fail. */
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
   * Where Python can't make links it stores a file only in its commit's snapshot, and it names a blob by
   * whatever ETag a mirror sent. An equal file from any snapshot becomes our blob, in place of a download.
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

  // A new commit mostly keeps the files of the last, so its empty snapshot links every blob that is cached.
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
