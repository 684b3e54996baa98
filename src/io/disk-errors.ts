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

/** The caches are in the home folder unless a variable moves them, which a path alone does not tell. */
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
