/** The part of the hub's protocol that we need. Our own server speaks it too, under /hub. */
import { z } from 'zod';
import { UserError } from '../core/errors.ts';
import { get, jsonOf, type Reply } from './http.ts';
import { gatedError, hubError, type HubName, unlistedError } from './hub-errors.ts';
import { type Patience, withRetries } from './retry.ts';
import { staysInside } from './store-path.ts';

export const commitSchema = z.string().regex(/^[0-9a-f]{40}$/);
export const sha256Schema = z.string().regex(/^[0-9a-f]{64}$/);
export const hubPathSchema = z.string().min(1).refine(staysInside);
const MAX_FILES = 100_000;

export interface HubFile {
  size: number;
  /** What the content is checked against: the SHA-256 of a large file, else `gitId`. */
  digest: string;
  gitId: string;
  /** Kept only for Python, which shares our listings. */
  xetHash?: string;
}

export interface Listing {
  commit: string;
  files: ReadonlyMap<string, HubFile>;
}

export interface Hub extends HubName {
  endpoint: string;
  token?: string;
  /** Set where the hub must not be asked. */
  offline?: boolean;
  patience: Patience;
}

const treeSchema = z.array(
  z.object({
    type: z.string(),
    path: hubPathSchema,
    oid: commitSchema,
    size: z.int().nonnegative().default(0),
    // Stars hide the hash of a gated file.
    lfs: z.object({ oid: sha256Schema.or(z.string().regex(/^\*+$/)) }).nullish(),
    xetHash: z.string().nullish(),
  }),
);

export function checkHubName({ kind, id }: HubName, revision: string): void {
  if (!/^(\w[\w.-]{0,95}\/)?\w[\w.-]{0,95}$/.test(id) || /--|\.\./.test(id)) {
    throw new UserError(
      'model-not-found',
      `${JSON.stringify(id)} is not the id of a hub ${kind} (owner/name).`,
    );
  }
  if (!/^\w[\w.+/-]{0,199}$/.test(revision) || revision.includes('..')) {
    throw new UserError('bad-input', `${JSON.stringify(revision)} is not a branch, tag or commit.`);
  }
}

function ask<T>(
  hub: Hub,
  { route, revision, file, range }: { route: string; revision: string; file?: string; range?: string },
  signal: AbortSignal | undefined,
  use: (reply: Reply) => Promise<T>,
): Promise<T> {
  if (hub.offline) {
    const what = `${file ? `${file} of ` : ''}${hub.id}`;
    throw new UserError(
      'download-failed',
      `${what} is not in the cache. Unset HF_HUB_OFFLINE to download it.`,
    );
  }
  const headers = { ...(hub.token && { authorization: `Bearer ${hub.token}` }), ...(range && { range }) };
  const url = `${hub.endpoint.replace(/\/+$/, '')}/${route}`;
  return get(url, { headers, signal, silenceMs: hub.patience.silenceMs }, async (reply) => {
    if (reply.status === 200 || reply.status === 206) return use(reply);
    const isListing = route.startsWith(`api/${hub.kind}s/${hub.id}/tree/`);
    throw (isListing && unlistedError(reply, hub)) || (await hubError(reply, hub, revision, file));
  });
}

function askApi<T>(
  hub: Hub,
  query: string,
  revision: string,
  schema: z.ZodType<T>,
  signal?: AbortSignal,
): Promise<{ value: T; headers: Headers }> {
  const parse = async (reply: Reply): Promise<{ value: T; headers: Headers }> => {
    const value = schema.safeParse(await jsonOf(reply)).data;
    if (value) return { value, headers: reply.headers };
    throw new UserError(
      'download-failed',
      `${new URL(hub.endpoint).host} did not answer as the hub does. Does the network want you to sign in?`,
    );
  };
  const route = `api/${hub.kind}s/${hub.id}/${query}`;
  // Nothing shows progress yet, so a user without a network should hear of it soon.
  const patience = { ...hub.patience, delaysMs: hub.patience.delaysMs.slice(0, 3) };
  return withRetries(() => ask(hub, { route, revision }, signal, parse), patience, { signal });
}

export async function fetchCommit(hub: Hub, revision: string, signal?: AbortSignal): Promise<string> {
  const query = `revision/${encodeURIComponent(revision)}`;
  return (await askApi(hub, query, revision, z.object({ sha: commitSchema }), signal)).value.sha;
}

export async function fetchListing(hub: Hub, commit: string, signal?: AbortSignal): Promise<Listing> {
  const files = new Map<string, HubFile>();
  let entries = 0;
  // Only the next page's query is used, so the token stays with the endpoint.
  for (let query: string | undefined = 'recursive=true'; query;) {
    const { value, headers }: { value: z.infer<typeof treeSchema>; headers: Headers } = await askApi(
      hub,
      `tree/${commit}?${query}`,
      commit,
      treeSchema,
      signal,
    );
    for (const { type, path, size, oid, lfs, xetHash } of value) {
      if (lfs?.oid.startsWith('*')) throw gatedError(hub);
      if (type === 'file')
        files.set(path, { size, digest: lfs?.oid ?? oid, gitId: oid, xetHash: xetHash ?? undefined });
    }
    entries += value.length;
    if (entries > MAX_FILES) throw new UserError('bad-input', `${hub.id} has more than ${MAX_FILES} files.`);
    query = value.length > 0 ? /\?([^>]*)>;\s*rel="next"/.exec(headers.get('link') ?? '')?.[1] : undefined;
  }
  return { commit, files };
}

/** Asks for a file from `offset` on. A server may answer with all of it. */
export function fetchFile(
  hub: Hub,
  { commit, path, offset, size }: { commit: string; path: string; offset: number; size: number },
  signal: AbortSignal | undefined,
  use: (reply: Reply) => Promise<void>,
): Promise<void> {
  const encoded = path.split('/').map(encodeURIComponent).join('/');
  const route = `${hub.kind === 'dataset' ? 'datasets/' : ''}${hub.id}/resolve/${commit}/${encoded}`;
  const range = offset > 0 ? `bytes=${offset}-${size - 1}` : undefined;
  return ask(hub, { route, revision: commit, file: path, range }, signal, use);
}
