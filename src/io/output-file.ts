import { stat } from 'node:fs/promises';
import path from 'node:path';
import { UserError } from '../core/errors.ts';
import { diskStore } from './disk-store.ts';

export type Write = (parts: readonly Uint8Array[]) => Promise<void>;

/**
 * Runs `work` as the only writer of `file`. A file that is there is replaced only if `isOwn` knows it for an
 * earlier output of this kind, so that a slip of the hand costs no input.
 */
export async function withOutputFile<T>(
  file: string,
  { flag = '--out', ...isOwn }: { what: string; flag?: string; check(file: string): Promise<unknown> },
  work: (write: Write) => Promise<T>,
): Promise<T> {
  const place = path.resolve(file);
  const [store, name] = [diskStore(path.dirname(place)), path.basename(place)];
  const existing = await stat(place).catch(() => undefined);
  // The lock refuses a pipe or a device, which must not be read here.
  if (existing?.isDirectory() || (existing?.isFile() && existing.size > 0)) {
    await isOwn.check(place).catch((error: unknown) => {
      if (!(error instanceof UserError)) throw error;
      throw new UserError(
        'bad-input',
        `${file} exists, and is not ${isOwn.what}. Choose another ${flag}, or delete it.`,
      );
    });
  }
  const release = await store.lock(name);
  try {
    return await work((parts) => store.write(name, parts));
  } finally {
    await release();
  }
}
