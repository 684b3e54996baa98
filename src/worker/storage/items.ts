import { group, sum } from 'd3-array';
import { isTemporary, type Store } from '../../io/store.ts';

export interface StoredFile {
  path: string;
  size: number;
}

/** An entry of a top folder: one log, or one folder of pairs. Its files belong together. */
export interface Item<File extends StoredFile = StoredFile> {
  path: string;
  bytes: number;
  files: File[];
}

export function groupByItem<File extends StoredFile>(all: File[]): Item<File>[] {
  const groups = group(all, ({ path }) => path.split('/', 2).join('/'));
  return [...groups].map(([path, files]) => ({ path, files, bytes: sum(files, ({ size }) => size) }));
}

/** All but half-written and deleted files, and what can be downloaded or computed again. */
export function isOwnData(path: string): boolean {
  return !/^(hub|prepared|embeddings|tallies|deleted)(\/|$)/.test(path) && !isTemporary(path);
}

export async function ownFiles(store: Store): Promise<StoredFile[]> {
  return (await store.list('')).filter(({ path }) => isOwnData(path));
}
