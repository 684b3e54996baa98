/** What all work on the disk shares: the system's errors in a user's words, and paths through links. */
import fs from 'node:fs/promises';
import path from 'node:path';
import { UserError } from '../core/errors.ts';
import { cacheFolder, hubCacheFolder } from './node-paths.ts';

export const NO_ROOM = ['ENOSPC', 'EDQUOT', 'EFBIG'];
export const READ_ONLY = ['EROFS', 'EACCES'];

const CAUSES: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder',
  ENOTDIR: 'a part of its path is not a folder',
  EEXIST: 'a part of its path is not a folder',
  EACCES: 'permission is denied',
  EPERM: 'permission is denied',
  EROFS: 'the disk is read-only',
  ENAMETOOLONG: 'its name is too long',
  ELOOP: 'its links form a loop',
  EIO: 'the disk reports an input/output error',
  ENXIO: 'it is a socket, or a device that is not there',
  ENOSPC: 'the disk is full. Free some space and try again',
  EDQUOT: 'your disk quota is used up. Free some space and try again',
  EFBIG:
    'it would pass the limit on the size of a file. Raise `ulimit -f`, or use a disk that takes larger files',
};

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return codes.includes((error as NodeJS.ErrnoException | undefined)?.code ?? '');
}

/** Undefined where the file that `work` needs is not there. */
export async function ifPresent<T>(work: Promise<T>): Promise<T | undefined> {
  try {
    return await work;
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return undefined;
    throw error;
  }
}

/** Names the variable that moves a cache, if the file is in one. */
function cacheAdvice(file: string): string {
  const caches = { THINKTWICE_CACHE: cacheFolder(), HF_HUB_CACHE: hubCacheFolder() };
  const found = Object.entries(caches).find(([, folder]) => (file + path.sep).startsWith(folder + path.sep));
  return found ? ` Set ${found[0]} to keep this cache in another folder.` : '';
}

/** The system's error about a file as one that a user can act on. Any other error stays as it is. */
export function diskError(verb: string, file: string, cause: unknown): unknown {
  const reason = CAUSES[(cause as NodeJS.ErrnoException | undefined)?.code ?? ''];
  if (!reason) return cause;
  const advice = hasCode(cause, ...NO_ROOM, ...READ_ONLY) ? cacheAdvice(file) : '';
  const code = hasCode(cause, ...NO_ROOM) ? 'storage-full' : 'bad-input';
  return new UserError(code, `Can't ${verb} ${file}: ${reason}.${advice}`, { cause });
}

export async function onDisk<T>(verb: string, file: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (cause) {
    throw diskError(verb, file, cause);
  }
}

/** Where a file is, or would be made, once every symbolic link is followed, dangling ones included. */
export async function realPlace(file: string): Promise<string> {
  const real = await ifPresent(fs.realpath(file));
  if (real !== undefined || path.dirname(file) === file) return real ?? file;
  const folder = await realPlace(path.dirname(file));
  const place = path.join(folder, path.basename(file));
  const isLink = (await ifPresent(fs.lstat(place)))?.isSymbolicLink();
  return isLink ? realPlace(path.resolve(folder, await fs.readlink(place))) : place;
}

/** Makes a folder and those above it. Node's recursive `mkdir` reports a read-only or full disk as a missing file. */
export async function makeFolder(folder: string): Promise<void> {
  if (await ifPresent(fs.stat(folder))) return;
  if (path.dirname(folder) !== folder) await makeFolder(path.dirname(folder));
  try {
    await fs.mkdir(folder);
  } catch (error) {
    // Another process may be making it too.
    if (!hasCode(error, 'EEXIST')) throw error;
  }
}
