/** The part of the Hugging Face Hub's protocol that we need. Our own server speaks it too, under /hub. */
import { least } from 'd3-array';
import { z } from 'zod';
import { ERROR_CODES, UserError } from '../core/errors.ts';
import { get, type HttpResponse, jsonOf } from './http.ts';
import type { RepositoryKind } from './repository.ts';
import { type RetryPolicy, TransientError, withRetries } from './retry.ts';
import { staysInside } from './store.ts';

export interface HubName {
  kind: RepositoryKind;
  id: string;
}

/** The X-Error-Code of our own server's /hub, which has already retried and sends a message for the user. */
export const RELAYED_ERROR = 'Thinktwice';
const relayedSchema = z.object({ code: z.enum(ERROR_CODES), error: z.string() });

function gatedError({ kind, id }: HubName): UserError {
  const page = `https://huggingface.co/${kind === 'dataset' ? 'datasets/' : ''}${id}`;
  return new UserError(
    'model-gated',
    `${id} is gated. Ask for access at ${page}, then start thinktwice with HF_TOKEN set to that account's token.`,
  );
}

/** For a refused file listing. The hub sends an X-Error-Code with each refusal, so one without is a mirror's. */
function unlistedError({ status, headers }: HttpResponse, { id }: HubName): UserError | undefined {
  if (![403, 404].includes(status) || headers.has('x-error-code')) return undefined;
  return new UserError(
    'model-not-found',
    `The hub gave no list of the files of ${id} (${status}), as a mirror may not. Use another hub, or a folder with the files.`,
  );
}

function retryAfterMs(headers: Headers): number {
  const seconds = /\bt=(\d+)/.exec(headers.get('ratelimit') ?? '')?.[1] ?? headers.get('retry-after');
  return 1000 * Number(seconds) || 0;
}

/** The error for a failed response. `file` is absent for a request about the repository itself. */
async function hubError(
  response: HttpResponse,
  name: HubName,
  revision: string,
  file?: string,
): Promise<UserError> {
  const { status, headers } = response;
  const { kind, id } = name;
  const code = headers.get('x-error-code');
  const relayed = code === RELAYED_ERROR ? relayedSchema.safeParse(await jsonOf(response)).data : undefined;
  if (relayed) return new UserError(relayed.code, relayed.error);
  if (code === 'GatedRepo') return gatedError(name);
  if (code === 'RevisionNotFound')
    return new UserError('model-not-found', `${id} has no revision ${revision}.`);
  if (status === 429) {
    const message = 'The hub is limiting requests (429). Try again in five minutes, or set HF_TOKEN.';
    return new TransientError(message, retryAfterMs(headers));
  }
  if (code === 'RepoNotFound' || (!file && (status === 401 || status === 404))) {
    const at = revision === 'main' ? '' : ` at revision ${revision}`;
    return new UserError(
      'model-not-found',
      `The hub has no ${kind} ${id}${at}. Check the spelling; a private one needs a valid HF_TOKEN.`,
    );
  }
  if (status === 401) return gatedError(name);
  const reason = [status, ...(code && /^\w+$/.test(code) ? [code] : [])].join(' ');
  const message = `The hub answered ${reason} for ${file ? `${file} of ` : ''}${id}. Try again later.`;
  // A download's signed address expires with a bare 403, and asking again gives a new one.
  const isTransient = status >= 500 || status === 408 || (status === 403 && file && !code);
  return isTransient
    ? new TransientError(message, retryAfterMs(headers))
    : new UserError('download-failed', message);
}

export const commitSchema = z.string().regex(/^[0-9a-f]{40}$/);
export const sha256Schema = z.string().regex(/^[0-9a-f]{64}$/);
export const hubPathSchema = z.string().min(1).refine(staysInside);
const MAX_FILES = 100_000;

export interface HubFile {
  size: number;
  /** What the content is checked against: the SHA-256 of a large file, else `gitId`. */
  digest: string;
  gitId: string;
  /** Stored only for Python's huggingface_hub, which reads the same cached listings. */
  xetHash?: string;
}

export interface Listing {
  commit: string;
  files: ReadonlyMap<string, HubFile>;
}

export interface Hub extends HubName {
  endpoint: string;
  token?: string;
  /** Forbids requests, as HF_HUB_OFFLINE does. */
  offline?: boolean;
  retryPolicy: RetryPolicy;
}

const treeSchema = z.array(
  z.object({
    type: z.string(),
    path: hubPathSchema,
    oid: commitSchema,
    size: z.int().nonnegative().default(0),
    // The hub replaces the hash of a gated file with asterisks.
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

interface HubRequest {
  route: string;
  revision: string;
  file?: string;
  range?: string;
  method?: 'HEAD';
}

function getFromHub<T>(
  hub: Hub,
  { route, revision, file, range, method }: HubRequest,
  signal: AbortSignal | undefined,
  use: (response: HttpResponse) => Promise<T>,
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
  return get(
    url,
    { method, headers, signal, idleTimeoutMs: hub.retryPolicy.idleTimeoutMs },
    async (response) => {
      if (response.status === 200 || response.status === 206) return use(response);
      const isListing = route.startsWith(`api/${hub.kind}s/${hub.id}/tree/`);
      throw (isListing && unlistedError(response, hub)) || (await hubError(response, hub, revision, file));
    },
  );
}

function getFromApi<T>(
  hub: Hub,
  query: string,
  revision: string,
  schema: z.ZodType<T>,
  signal?: AbortSignal,
): Promise<{ value: T; headers: Headers }> {
  const parse = async (response: HttpResponse): Promise<{ value: T; headers: Headers }> => {
    const value = schema.safeParse(await jsonOf(response)).data;
    if (value) return { value, headers: response.headers };
    throw new UserError(
      'download-failed',
      `${new URL(hub.endpoint).host} did not answer as the hub does. Does the network want you to sign in?`,
    );
  };
  const route = `api/${hub.kind}s/${hub.id}/${query}`;
  // API calls get few retries: they show no progress, and a user without a network should hear of it soon.
  const delaysMs = hub.retryPolicy.delaysMs.slice(0, 3);
  return withRetries(() => getFromHub(hub, { route, revision }, signal, parse), delaysMs, { signal });
}

export async function fetchCommit(hub: Hub, revision: string, signal?: AbortSignal): Promise<string> {
  const query = `revision/${encodeURIComponent(revision)}`;
  return (await getFromApi(hub, query, revision, z.object({ sha: commitSchema }), signal)).value.sha;
}

export async function fetchListing(hub: Hub, commit: string, signal?: AbortSignal): Promise<Listing> {
  const files = new Map<string, HubFile>();
  let entries = 0;
  // Only the query of the next page's link is used, so the token is never sent to another host.
  for (let query: string | undefined = 'recursive=true'; query;) {
    const { value, headers }: { value: z.infer<typeof treeSchema>; headers: Headers } = await getFromApi(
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

function fileRoute({ kind, id }: HubName, revision: string, path: string): string {
  const encoded = path.split('/').map(encodeURIComponent).join('/');
  return `${kind === 'dataset' ? 'datasets/' : ''}${id}/resolve/${encodeURIComponent(revision)}/${encoded}`;
}

/**
 * The commit that the files of a branch or tag come from, found as Python's client finds it. A mirror's API may name
 * another commit, of which it holds no list. The smallest file is asked, since a large one redirects.
 */
export async function fetchServedCommit(
  hub: Hub,
  revision: string,
  signal?: AbortSignal,
): Promise<string | undefined> {
  const { files } = await fetchListing(hub, encodeURIComponent(revision), signal);
  const [file] = least(files, ([, { size }]) => size) ?? [];
  if (!file) return undefined;
  const request = { route: fileRoute(hub, revision, file), revision, file, method: 'HEAD' } as const;
  const { headers } = await getFromHub(hub, request, signal, (response) => Promise.resolve(response));
  return commitSchema.safeParse(headers.get('x-repo-commit')).data;
}

/** Asks for a file from `offset` on. A server may answer with all of it. */
export function fetchFile(
  hub: Hub,
  { commit, path, offset, size }: { commit: string; path: string; offset: number; size: number },
  signal: AbortSignal | undefined,
  use: (response: HttpResponse) => Promise<void>,
): Promise<void> {
  const route = fileRoute(hub, commit, path);
  const range = offset > 0 ? `bytes=${offset}-${size - 1}` : undefined;
  return getFromHub(hub, { route, revision: commit, file: path, range }, signal, use);
}
