import fs from 'node:fs/promises';
import path from 'node:path';
import { hasCode, ifPresent } from './disk-errors.ts';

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
