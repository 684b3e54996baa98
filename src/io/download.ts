/** The one downloader: resumable, verified, and safe beside another process or tab. */
import type { IHasher } from 'hash-wasm';
import { UserError } from '../core/errors.ts';
import { feed, hasherFor } from './digest.ts';
import type { HttpResponse } from './http.ts';
import { TransientError, type RetryPolicy, withRetries } from './retry.ts';
import { sleep } from './sleep.ts';
import type { ByteSource } from './source.ts';
import type { Appender, Store } from './store.ts';

export interface Download {
  /** The file's name in messages. */
  name: string;
  size: number;
  digest: string;
  /** Paths in the store: the verified file, the bytes so far, and the lock of both. */
  places: { whole: string; partial: string; lock: string };
  request(offset: number, use: (response: HttpResponse) => Promise<void>): Promise<void>;
  retryPolicy: RetryPolicy;
  signal?: AbortSignal;
  /** `waiting` says why nothing is arriving. */
  onBytes(done: number, waiting?: string): void;
}

const POLL_MS = 200;

export async function openWhole(store: Store, path: string, size: number): Promise<ByteSource | undefined> {
  const source = await store.open(path);
  return source?.size === size ? source : undefined;
}

export async function partialBytes(store: Store, path: string, size: number): Promise<number> {
  const found = (await store.open(path))?.size ?? 0;
  return found <= size ? found : 0;
}

/** Waits for another process or tab that is downloading the file, and shows its progress meanwhile. */
async function acquireLock(store: Store, job: Download): Promise<() => Promise<void>> {
  for (;;) {
    try {
      return await store.lock(job.places.lock, { signal: job.signal });
    } catch (error) {
      if (!(error instanceof UserError && error.code === 'locked')) throw error;
    }
    // Not every browser shows the size of a file that is being written.
    const done = await partialBytes(store, job.places.partial, job.size).catch(() => 0);
    job.onBytes(done, 'shared with another download');
    await sleep(POLL_MS, job.signal);
  }
}

async function receive(
  job: Download,
  file: Appender,
  hasher: IHasher,
  response: HttpResponse,
  resetBackoff: () => void,
): Promise<void> {
  const wrongContent = (): UserError =>
    new UserError(
      'download-failed',
      `The server sent something other than ${job.name}, perhaps an error page. Does the network want you to sign in?`,
    );
  if (response.headers.get('content-type')?.startsWith('text/html') && !/\.html?$/.test(job.name))
    throw wrongContent();
  // A server that ignores Range sends the file from its start, so the bytes that we have are skipped.
  const stated = /^bytes (\d+)-/.exec(response.headers.get('content-range') ?? '')?.[1];
  let position = response.status === 206 ? Number(stated ?? file.size) : 0;
  if (position > file.size) throw wrongContent();
  for await (const chunk of response.body) {
    const fresh = chunk.subarray(file.size - position);
    position += chunk.length;
    if (position > job.size) throw wrongContent();
    if (fresh.length === 0) continue;
    await file.append(fresh);
    hasher.update(fresh);
    resetBackoff();
    job.onBytes(file.size);
  }
  if (file.size < job.size)
    throw new TransientError(`The download of ${job.name} was cut off. Try again to resume it.`);
}

/** Brings the partial file to its full size, and says whether its hash is right. */
async function complete(store: Store, job: Download): Promise<boolean> {
  const hasher = await hasherFor(job);
  const earlier = await store.open(job.places.partial);
  const kept = earlier && earlier.size <= job.size ? earlier.size : 0;
  job.onBytes(kept);
  if (earlier && kept > 0) await feed(hasher, earlier, { signal: job.signal });
  const file = await store.append(job.places.partial);
  try {
    await file.truncate(kept);
    const attempt = async (resetBackoff: () => void): Promise<void> => {
      if (file.size < job.size)
        await job.request(file.size, (response) => receive(job, file, hasher, response, resetBackoff));
    };
    const onWait = (milliseconds: number): void =>
      job.onBytes(file.size, `trying again in ${Math.ceil(milliseconds / 1000)} s`);
    await withRetries(attempt, job.retryPolicy.delaysMs, { signal: job.signal, onWait });
    await file.flush();
  } finally {
    await file.close();
  }
  return hasher.digest() === job.digest;
}

/** The file appears under its name only once its hash is right. Any other failure keeps the bytes so far. */
export async function download(store: Store, job: Download): Promise<void> {
  const { whole, partial } = job.places;
  const release = await acquireLock(store, job);
  try {
    if (await openWhole(store, whole, job.size)) return;
    for (let round = 0; round < 2; round++) {
      if (await complete(store, job)) return await store.rename(partial, whole);
      await store.remove(partial);
    }
    throw new UserError(
      'damaged-file',
      `${job.name} arrived damaged twice: its hash is not the one that the hub lists. Try another network.`,
    );
  } finally {
    await release();
  }
}
