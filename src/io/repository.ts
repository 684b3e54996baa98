import { UserError } from '../core/errors.ts';
import { fingerprint } from '../core/hash.ts';
import type { Watch } from '../core/progress.ts';
import { hashSource } from './digest.ts';
import type { ByteSource } from './source.ts';

export type RepositoryKind = 'model' | 'dataset';

/** The files of a model or dataset: on the hub, in a folder, or dropped on the page. */
export interface Repository {
  /** Hub id or folder name. */
  name: string;
  /** The hub commit, or a hash of a local folder's content. */
  revision: string;
  /** Set where `files` holds one GGUF model that was picked among others of this revision. */
  file?: string;
  /** Size in bytes by path. */
  files: ReadonlyMap<string, number>;
  /** Opens files, first downloading and verifying those that are not cached. Progress spans them all. */
  open(paths: readonly string[], watch?: Watch): Promise<ByteSource[]>;
  /** Up to `length` bytes from the start of a file that is not here yet. They are neither verified nor kept. */
  peek?(path: string, length: number, signal?: AbortSignal): Promise<Uint8Array>;
  /** How many bytes `open` would still have to download. */
  missingBytes(paths: readonly string[]): Promise<number>;
  /**
   * Frees downloads that are no longer needed, where keeping them would hold a model twice. Their sources
   * stop working, in other tabs too: hold one lock from `open` until this returns.
   */
  release?(paths: readonly string[]): Promise<void>;
}

export function fileIn<File>(name: string, files: ReadonlyMap<string, File>, path: string): File {
  const file = files.get(path);
  if (file === undefined) throw new UserError('bad-input', `${name} has no file ${path}.`);
  return file;
}

/** The files that count in a local model's revision: not logs, notes or older checkpoints beside it. */
const MODEL_FILE =
  /^[^/]+\.(safetensors|gguf|json|jinja|model)$|^(vocab|merges)\.txt$|^\d+_\w+\/config\.json$/i;

export interface LocalOptions extends Watch {
  kind?: RepositoryKind;
}

/** Gives a file's SHA-256, calling `compute` unless it is known. */
export type HashMemo = (source: ByteSource, compute: () => Promise<string>) => Promise<string>;

/** Local files, with a hash of their content as the revision: the same in the page and in the companion. */
export async function localRepository(
  name: string,
  sources: ReadonlyMap<string, ByteSource>,
  { kind = 'model', signal, onProgress }: LocalOptions,
  memo: HashMemo = (_source, compute) => compute(),
): Promise<Repository> {
  const counted = [...sources].filter(
    ([path]) => kind === 'dataset' || sources.size === 1 || MODEL_FILE.test(path),
  );
  const total = counted.reduce((sum, [, { size }]) => sum + size, 0);
  const hashes: [string, string][] = [];
  let before = 0;
  for (const [path, source] of counted) {
    let done = before;
    const onBytes = (count: number): void =>
      onProgress?.({ label: `Reading ${name}`, unit: 'bytes', done: (done += count), total });
    hashes.push([path, await memo(source, () => hashSource(source, { signal, onBytes }))]);
    before += source.size;
  }
  return fixedRepository(name, fingerprint(Object.fromEntries(hashes)), sources);
}

/** A repository of files that are at hand, and whose revision is known. */
export function fixedRepository(
  name: string,
  revision: string,
  sources: ReadonlyMap<string, ByteSource>,
): Repository {
  return {
    name,
    revision,
    files: new Map([...sources].map(([path, { size }]) => [path, size])),
    open: async (paths) => paths.map((path) => ({ ...fileIn(name, sources, path), name: path })),
    missingBytes: async () => 0,
  };
}
