/** The hub's own protocol, answered from the Hugging Face cache. No header passes through either way. */
import { realpath } from 'node:fs/promises';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { type ErrorCode, UserError } from '../core/errors.ts';
import { type Listing, RELAYED_ERROR } from '../io/hub-client.ts';
import { hasherFor } from '../io/digest.ts';
import type { HubRepository } from '../io/hub-repository.ts';
import { type NodeHubOptions, openNodeHub } from '../io/node-hub.ts';
import { fileIn } from '../io/repository.ts';
import { sleep } from '../io/sleep.ts';
import { chunksOf } from '../io/source.ts';

const POLL_MS = 50;
const PIECE_BYTES = 2 ** 20;

interface Piece {
  bytes: Uint8Array;
  /** Read from an unfinished download, which may yet be thrown away. */
  isEarly: boolean;
}

/** Yields all of a file while it is being downloaded, whichever process does that. */
async function* follow(repository: HubRepository, path: string, signal: AbortSignal): AsyncGenerator<Piece> {
  let settled = false;
  const whole = repository.open([path], { signal });
  const settling = whole.then(
    () => (settled = true),
    () => (settled = true),
  );
  let at = 0;
  while (!settled) {
    // The partial file is renamed when it is complete, and removed when it is wrong.
    const bytes = await repository
      .openPartial(path)
      .then((partial) => {
        const length = Math.min(partial?.size ?? 0, repository.files.get(path)!, at + PIECE_BYTES) - at;
        return length > 0 ? partial?.read(at, length) : undefined;
      })
      .catch(() => undefined);
    if (bytes) yield { bytes, isEarly: true };
    else await Promise.race([settling, sleep(POLL_MS)]);
    at += bytes?.length ?? 0;
  }
  for await (const bytes of chunksOf((await whole)[0]!, at)) yield { bytes, isEarly: false };
}

/** Bytes were passed on from a download that then had to start again. The cache has the right ones now. */
class SupersededBytes extends Error {}

/** Yields a range of a file. Its last piece waits until the very bytes that it was cut from have the right hash. */
async function* verifiedRange(
  repository: HubRepository,
  path: string,
  [start, end]: [number, number],
  signal: AbortSignal,
): AsyncGenerator<Uint8Array> {
  const file = repository.listing.files.get(path)!;
  const hasher = await hasherFor(file);
  let last: Uint8Array | undefined;
  let wasEarly = false;
  let at = 0;
  for await (const { bytes, isEarly } of follow(repository, path, signal)) {
    signal.throwIfAborted();
    hasher.update(bytes);
    wasEarly ||= isEarly;
    const wanted = bytes.subarray(Math.max(0, start - at), Math.max(0, end - at));
    at += bytes.length;
    if (at >= end) last ??= wanted;
    else if (wanted.length > 0) yield wanted;
  }
  if (hasher.digest() === file.digest) return yield* last ? [last] : [];
  if (wasEarly) throw new SupersededBytes();
  const stored = await realpath((await repository.openCached(path))!.path!);
  throw new UserError(
    'damaged-file',
    `The cached copy of ${path} is damaged: its hash is not the one that the hub lists. Delete ${stored}, and try again.`,
  );
}

/** Any form of Range but `bytes=a-` and `bytes=a-b` is ignored, as HTTP allows. */
function askedRange(header: string | undefined, size: number): [number, number] | undefined {
  const [, first, last] = /^bytes=(\d+)-(\d*)$/.exec(header ?? '') ?? [];
  return first ? [Number(first), last ? Math.min(Number(last) + 1, size) : size] : undefined;
}

async function sendHubFile(
  repository: HubRepository,
  path: string,
  request: IncomingMessage,
  response: ServerResponse,
  signal: AbortSignal,
): Promise<void> {
  const { size, digest } = fileIn(repository.name, repository.listing.files, path);
  const range = askedRange(request.headers.range, size);
  const [start, end] = range ?? [0, size];
  if (range && start >= end)
    return void response.writeHead(416, { 'Content-Range': `bytes */${size}` }).end();

  const body = verifiedRange(repository, path, [start, end], signal);
  // Until the first byte, a failure can still be told in words.
  const first = request.method === 'HEAD' ? undefined : await body.next();
  response.writeHead(range ? 206 : 200, {
    // Never a type that a browser would run as part of our origin.
    'Content-Type': 'application/octet-stream',
    'Content-Length': end - start,
    'Accept-Ranges': 'bytes',
    ETag: `"${digest}"`,
    'X-Repo-Commit': repository.revision,
    ...(range && { 'Content-Range': `bytes ${start}-${end - 1}/${size}` }),
  });
  if (!first || first.done) return void response.end();
  response.write(first.value);
  await pipeline(body, response);
}

export type HubRouteOptions = Pick<NodeHubOptions, 'env' | 'retryPolicy'>;

const ID = '(?<id>[^/]+(?:/[^/]+)?)';
const API = new RegExp(`^/api/(?<kind>model|dataset)s/${ID}(?:/(?<what>revision|tree)/(?<revision>[^/]+))$`);
const FILE = new RegExp(`^/(?:(?<kind>dataset)s/)?${ID}/resolve/(?<revision>[^/]+)/(?<file>.+)$`);

const STATUS: Partial<Record<ErrorCode, number>> = {
  'bad-input': 400,
  'model-gated': 403,
  'model-not-found': 404,
  'storage-full': 507,
};

export function sendJson(response: ServerResponse, status: number, value: unknown): void {
  response.writeHead(status, { 'Content-Type': 'application/json' }).end(JSON.stringify(value));
}

/** Aborts when the response ends, or the client hangs up. */
export function closeSignal(response: ServerResponse): AbortSignal {
  const closed = new AbortController();
  response.on('close', () => closed.abort());
  return closed.signal;
}

function treeOf({ files }: Listing): object[] {
  return [...files].map(([path, { size, digest, gitId }]) => ({
    type: 'file',
    path,
    size,
    oid: gitId,
    ...(digest !== gitId && { lfs: { oid: digest, size } }),
  }));
}

function decode(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    throw new UserError('bad-input', 'The address is not valid.');
  }
}

export async function answerHub(
  route: string,
  request: IncomingMessage,
  response: ServerResponse,
  options: HubRouteOptions,
): Promise<void> {
  // The page's cancel stops the download, and keeps what has arrived.
  const signal = closeSignal(response);
  response.setHeader('Cache-Control', 'no-store');
  try {
    const parts = (API.exec(route) ?? FILE.exec(route))?.groups;
    if (!parts) throw new UserError('model-not-found', 'There is no such route.');
    const kind = parts.kind === 'dataset' ? 'dataset' : 'model';
    const revision = decode(parts.revision!);
    const repository = await openNodeHub(decode(parts.id!), { ...options, kind, revision, signal });
    if (parts.file) await sendHubFile(repository, decode(parts.file), request, response, signal);
    else if (parts.what === 'tree') sendJson(response, 200, treeOf(repository.listing));
    else sendJson(response, 200, { id: repository.name, sha: repository.revision });
  } catch (error) {
    // A page that is cut off asks for the rest, and then hears the cause.
    if (signal.aborted || response.headersSent || error instanceof SupersededBytes)
      return void response.destroy();
    if (!(error instanceof UserError)) throw error;
    response.setHeader('X-Error-Code', RELAYED_ERROR);
    sendJson(response, STATUS[error.code] ?? 502, { code: error.code, error: error.message });
  }
}
