import { UserError } from '../core/errors.ts';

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

/** Turns the system's errors about a file into ones that a user can act on. */
export async function onDisk<T>(verb: string, file: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (cause) {
    if (hasCode(cause, 'ENOSPC', 'EDQUOT')) {
      const message = `Can't ${verb} ${file}: the disk is full. Free some space and try again.`;
      throw new UserError('storage-full', message, { cause });
    }
    const reason = CAUSES[(cause as NodeJS.ErrnoException | undefined)?.code ?? ''];
    throw reason ? new UserError('bad-input', `Can't ${verb} ${file}: ${reason}.`, { cause }) : cause;
  }
}
