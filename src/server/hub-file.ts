import type { IncomingMessage, ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import type { HubRepository } from '../io/hub-repository.ts';
import { fileIn } from '../io/repository.ts';
import { sleep } from '../io/sleep.ts';
import { chunksOf } from '../io/source.ts';

const POLL_MS = 50;
const PIECE_BYTES = 2 ** 20;

/**
 * Yields a file's bytes while it is being downloaded, whichever process does that. The file's last byte
 * waits for the hash. Earlier ones are sent unverified, so the page checks the hash too.
 */
async function* follow(
  repository: HubRepository,
  path: string,
  [start, end]: [number, number],
  signal: AbortSignal,
): AsyncGenerator<Uint8Array> {
  let settled = false;
  const whole = repository.open([path], { signal });
  const settling = whole.then(
    () => (settled = true),
    () => (settled = true),
  );
  const last = repository.files.get(path)! - 1;
  let at = start;
  while (!settled) {
    // The partial file is renamed when it is complete, and removed when it is wrong.
    const piece = await repository
      .openPartial(path)
      .then((partial) => {
        const length = Math.min(partial?.size ?? 0, last, end, at + PIECE_BYTES) - at;
        return length > 0 ? partial?.read(at, length) : undefined;
      })
      .catch(() => undefined);
    if (piece) yield piece;
    else await Promise.race([settling, sleep(POLL_MS)]);
    at += piece?.length ?? 0;
    if (at === end && end > 0) return;
  }
  yield* chunksOf((await whole)[0]!, at, end);
}

/** Any form of Range but `bytes=a-` and `bytes=a-b` is ignored, as HTTP allows. */
function askedRange(header: string | undefined, size: number): [number, number] | undefined {
  const [, first, last] = /^bytes=(\d+)-(\d*)$/.exec(header ?? '') ?? [];
  return first ? [Number(first), last ? Math.min(Number(last) + 1, size) : size] : undefined;
}

export async function sendHubFile(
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

  const body = follow(repository, path, [start, end], signal);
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
