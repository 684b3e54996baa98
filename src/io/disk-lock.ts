/**
 * A lock is a folder with one claim in it, under a name that is never used again. It is taken by renaming
 * such a folder into place, which fails while another claim is there. So clearing a dead claim can't
 * remove a live one, however many processes try at once.
 */
import { randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';
import { hostname } from 'node:os';
import path from 'node:path';
import { z } from 'zod';
import { UserError } from '../core/errors.ts';
import { hasCode, ifPresent, makeFolder, realPlace } from './disk.ts';
import { sleep } from './sleep.ts';
import type { Store } from './store.ts';

export const LOCK_SUFFIX = '.thinktwice-lock';
const POLL_MS = 100;
const HEARTBEAT_MS = 10_000;
/** When another machine's claim goes stale. Native inference can hold up a heartbeat for minutes. */
const STALE_MINUTES = 10;

const claimSchema = z.object({
  version: z.literal(1),
  host: z.string(),
  /** Containers can share a host name and still number their processes apart. */
  namespace: z.string(),
  pid: z.int().positive(),
  /** The process's start time on Linux, which tells it from a later one with the same pid. */
  started: z.string().optional(),
});
type Claim = z.infer<typeof claimSchema>;

async function linuxProcess(pid: number): Promise<{ ended: boolean; started?: string } | undefined> {
  const stat = await fs.readFile(`/proc/${pid}/stat`, 'utf8').catch(() => undefined);
  const fields = stat?.slice(stat.lastIndexOf(')') + 2).split(' ');
  return fields && { ended: fields[0] === 'Z', started: fields[19] };
}

async function ownClaim(): Promise<Claim> {
  const { pid } = process;
  const namespace = await fs.readlink('/proc/self/ns/pid').catch(() => '');
  return { version: 1, host: hostname(), namespace, pid, started: (await linuxProcess(pid))?.started };
}

async function isRunning({ pid, started }: Claim): Promise<boolean> {
  const found = await linuxProcess(pid);
  if (found) return !found.ended && found.started === started;
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return hasCode(error, 'EPERM');
  }
}

function parseClaim(text: string): Claim | undefined {
  try {
    return claimSchema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** Says who holds the lock, or clears it if nobody does. `now` is by the disk's clock, as heartbeats are. */
async function findHolder(folder: string, own: Claim, now: number): Promise<string | undefined> {
  for (const name of (await ifPresent(fs.readdir(folder))) ?? []) {
    const file = path.join(folder, name);
    const claim = parseClaim((await ifPresent(fs.readFile(file, 'utf8'))) ?? '');
    if (claim?.host === own.host && claim.namespace === own.namespace) {
      if (await isRunning(claim)) return `process ${claim.pid}. Wait for it to finish, or stop it`;
    } else if (now - ((await ifPresent(fs.stat(file)))?.mtimeMs ?? 0) < STALE_MINUTES * 60_000) {
      const who = claim ? `process ${claim.pid} on ${claim.host}` : 'another process';
      return `${who}. If that has ended, remove ${folder} or wait ${STALE_MINUTES} minutes`;
    }
    await fs.rm(file, { force: true });
  }
  await removeIfEmpty(folder);
  return undefined;
}

async function removeIfEmpty(folder: string): Promise<void> {
  try {
    await fs.rmdir(folder);
  } catch (error) {
    if (!hasCode(error, 'ENOENT', 'ENOTEMPTY', 'EEXIST')) throw error;
  }
}

/** Takes the lock, or says who holds it. */
async function tryLock(folder: string, id: string, own: Claim): Promise<string | undefined> {
  const temporary = path.join(path.dirname(folder), `.${id}${LOCK_SUFFIX}`);
  const taken = ['ENOTEMPTY', 'EEXIST', ...(process.platform === 'win32' ? ['EPERM'] : [])];
  await makeFolder(temporary);
  try {
    await fs.writeFile(path.join(temporary, id), JSON.stringify(own));
    const { mtimeMs } = await fs.stat(path.join(temporary, id));
    for (let round = 0; round < 10; round++) {
      try {
        await fs.rename(temporary, folder);
        return undefined;
      } catch (error) {
        if (!hasCode(error, ...taken)) throw error;
      }
      const holder = await findHolder(folder, own, mtimeMs);
      if (holder) return holder;
    }
    return 'other processes. Wait for them to finish';
  } finally {
    await fs.rm(temporary, { recursive: true, force: true });
  }
}

export const lockOnDisk: Store['lock'] = async (file, { wait, signal } = {}) => {
  signal?.throwIfAborted();
  const folder = (await realPlace(file)) + LOCK_SUFFIX;
  const id = randomUUID();
  const own = await ownClaim();
  for (let holder; (holder = await tryLock(folder, id, own)); await sleep(POLL_MS, signal)) {
    if (!wait) throw new UserError('locked', `${file} is in use by ${holder}.`);
  }

  const claim = path.join(folder, id);
  // Writing, unlike setting a time, stamps the claim by the disk's clock. A missed beat does no harm.
  const beat = (): void =>
    void fs.writeFile(claim, JSON.stringify(own), { flag: 'r+' }).catch(() => undefined);
  const heartbeat = setInterval(beat, HEARTBEAT_MS).unref();
  return async () => {
    clearInterval(heartbeat);
    await fs.rm(claim, { force: true });
    await removeIfEmpty(folder);
  };
};
