/** Deleted work waits in a bin, from which it can be put back until the bin is emptied. */
import { UserError } from '../../core/errors.ts';
import { memoryStore } from '../../io/memory-store.ts';
import { chunksOf } from '../../io/source.ts';
import type { Store } from '../../io/store.ts';

const FOLDER = 'deleted';
/** A tab that closes leaves its bins behind. They are emptied once no open tab is likely to want them. */
const ABANDONED_MILLISECONDS = 3_600_000;

/** Even a move needs a little room, and deleting is how room is made. So a full store's bins are kept in memory. */
const inMemory = memoryStore();

async function move(from: Store, path: string, to: Store, place: string): Promise<void> {
  const source = (await from.open(path))!;
  await to.write(place, chunksOf(source));
  await from.remove(path);
}

/** Moves files and folders into a new bin, and gives the bin's name. */
export async function discard(store: Store, given: string | string[], now = Date.now()): Promise<string> {
  const bin = `${now}-${crypto.randomUUID()}`;
  const paths = [given].flat();
  const files: { path: string }[] = [];
  for (const path of paths) files.push(...((await store.open(path)) ? [{ path }] : await store.list(path)));
  for (const file of files) {
    const place = `${FOLDER}/${bin}/${file.path}`;
    await store.rename(file.path, place).catch((error: unknown) => {
      if (error instanceof UserError && error.code === 'storage-full')
        return move(store, file.path, inMemory, place);
      throw error;
    });
  }
  for (const path of paths) await store.remove(path);
  return bin;
}

/** A file that has been made or opened again since is newer, and stays. */
export async function restore(store: Store, bin: string): Promise<void> {
  const files = (await Promise.all([store, inMemory].map((each) => each.list(`${FOLDER}/${bin}`)))).flat();
  if (files.length === 0) throw new UserError('bad-input', 'It was deleted too long ago to be put back.');
  for (const { path } of files) {
    const home = path.slice(`${FOLDER}/${bin}/`.length);
    if (await store.open(home)) continue;
    await ((await inMemory.open(path)) ? move(inMemory, path, store, home) : store.rename(path, home));
  }
  await empty(store, bin);
}

export async function empty(store: Store, bin: string): Promise<void> {
  for (const each of [store, inMemory]) await each.remove(`${FOLDER}/${bin}`);
}

export async function emptyAbandoned(store: Store, now = Date.now()): Promise<void> {
  const bins = new Set((await store.list(FOLDER)).map(({ path }) => path.split('/')[1]!));
  for (const bin of bins) if (now - parseInt(bin) > ABANDONED_MILLISECONDS) await empty(store, bin);
}
