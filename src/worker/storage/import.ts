import { sum } from 'd3-array';
import { createSHA256 } from 'hash-wasm';
import { fingerprint } from '../../core/hash.ts';
import type { Watch } from '../../core/progress.ts';
import { hashSource } from '../../io/digest.ts';
import type { Store } from '../../io/store.ts';
import { type ArchivedFile, isReview, readArchive } from './archive.ts';
import { groupByItem, type Item, ownFiles } from './items.ts';

/** Counts of items. */
export interface Imported {
  added: number;
  /** Were here already, with the same content. */
  known: number;
  /** The new paths of those whose own path holds something else. */
  renamed: string[];
}

type CheckedFile = ArchivedFile & { hash: string };

/** The item's own path, then others. They depend on its content, so a second import finds the first. */
function* placesFor({ path, files }: Item<CheckedFile>): Generator<string> {
  yield path;
  const mark = fingerprint(files.map(({ hash }) => hash).sort()).slice(0, 6);
  const ending = files[0]!.path === path ? (/\.\w+$/.exec(path)?.[0] ?? '') : '';
  const stem = path.slice(0, path.length - ending.length);
  for (let n = 1; ; n++) yield `${stem}_imported_${mark}${n > 1 ? `_${n}` : ''}${ending}`;
}

/** The item's files that `place` lacks, or undefined where it holds anything that is not the item's. */
async function missingAt(
  store: Store,
  place: string,
  item: Item<CheckedFile>,
  present: Item | undefined,
): Promise<CheckedFile[] | undefined> {
  const missing = new Map(item.files.map((file) => [place + file.path.slice(item.path.length), file]));
  for (const { path } of present?.files ?? []) {
    const [file, source] = [missing.get(path), await store.open(path)];
    // A log that has gone on since the backup still holds all of it.
    const mayHold =
      file && source && (path.endsWith('.jsonl') ? source.size >= file.size : source.size === file.size);
    if (!mayHold || (await hashSource({ ...source, size: file.size })) !== file.hash) return undefined;
    missing.delete(path);
  }
  return [...missing].map(([path, file]) => ({ ...file, path }));
}

/** Reads the whole archive before it writes anything, and never replaces a file. Running it again resumes it. */
export async function importArchive(store: Store, archive: File, watch: Watch = {}): Promise<Imported> {
  const files = (await readArchive(archive)).filter((file) => !isReview(file));
  const total = sum(files, ({ size }) => size);
  const meter = (label: string): ((file: ArchivedFile) => AsyncIterable<Uint8Array>) => {
    let done = 0;
    return async function* (file) {
      for await (const chunk of file.chunks()) {
        watch.signal?.throwIfAborted();
        watch.onProgress?.({ label, unit: 'bytes', done: (done += chunk.length), total });
        yield chunk;
      }
    };
  };

  const [checking, copying] = [meter('Checking the file'), meter('Importing')];
  const hasher = await createSHA256();
  const checked: CheckedFile[] = [];
  for (const file of files) {
    hasher.init();
    for await (const chunk of checking(file)) hasher.update(chunk);
    checked.push({ ...file, hash: hasher.digest() });
  }

  const result: Imported = { added: 0, known: 0, renamed: [] };
  const release = await store.lock('import', { wait: true, signal: watch.signal });
  try {
    const stored = new Map(groupByItem(await ownFiles(store)).map((item) => [item.path, item]));
    for (const item of groupByItem(checked)) {
      for (const place of placesFor(item)) {
        const missing = await missingAt(store, place, item, stored.get(place));
        if (!missing) continue;
        // A log goes last, since its records point at the files beside it.
        const isLog = ({ path }: ArchivedFile): number => Number(path.endsWith('.jsonl'));
        for (const file of missing.sort((a, b) => isLog(a) - isLog(b)))
          await store.write(file.path, copying(file));
        const written = [...(stored.get(place)?.files ?? []), ...missing];
        stored.set(place, { ...item, path: place, files: written });
        if (missing.length === 0) result.known++;
        else if (place === item.path) result.added++;
        else result.renamed.push(place);
        break;
      }
    }
  } finally {
    await release();
  }
  return result;
}
