/** Deleted work waits in a bin, from which it can be put back until the bin is emptied. */
import { UserError } from '../../core/errors.ts';
import type { Store } from '../../io/store.ts';

const FOLDER = 'deleted';
/** A tab that closes leaves its bins behind. They are emptied once no open tab is likely to want them. */
const ABANDONED_MILLISECONDS = 3_600_000;

/** Moves a file, or a folder, into a new bin, and gives the bin's name. */
export async function discard(store: Store, path: string, now = Date.now()): Promise<string> {
  const bin = `${now}-${crypto.randomUUID()}`;
  const files = (await store.open(path)) ? [{ path }] : await store.list(path);
  for (const file of files) await store.rename(file.path, `${FOLDER}/${bin}/${file.path}`);
  await store.remove(path);
  return bin;
}

/** A file that has been made or opened again since is newer, and stays. */
export async function restore(store: Store, bin: string): Promise<void> {
  const files = await store.list(`${FOLDER}/${bin}`);
  if (files.length === 0) throw new UserError('bad-input', 'It was deleted too long ago to be put back.');
  for (const { path } of files) {
    const home = path.slice(`${FOLDER}/${bin}/`.length);
    if (!(await store.open(home))) await store.rename(path, home);
  }
  await empty(store, bin);
}

export function empty(store: Store, bin: string): Promise<void> {
  return store.remove(`${FOLDER}/${bin}`);
}

export async function emptyAbandoned(store: Store, now = Date.now()): Promise<void> {
  const bins = new Set((await store.list(FOLDER)).map(({ path }) => path.split('/')[1]!));
  for (const bin of bins) if (now - parseInt(bin) > ABANDONED_MILLISECONDS) await empty(store, bin);
}
