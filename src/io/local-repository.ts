import { fingerprint } from '../core/hash.ts';
import type { Watch } from '../core/progress.ts';
import { hashSource } from './digest.ts';
import { fileIn, type Repository, type RepositoryKind } from './repository.ts';
import type { ByteSource } from './source.ts';

/** Logs, notes and older checkpoints beside a model do not make it another model. */
const MODEL_FILE =
  /^[^/]+\.(safetensors|gguf|json|jinja|model)$|^(vocab|merges)\.txt$|^\d+_\w+\/config\.json$/i;

export interface LocalOptions extends Watch {
  kind?: RepositoryKind;
}

/** Gives a file's SHA-256, calling `compute` unless it is known. */
export type HashMemo = (source: ByteSource, compute: () => Promise<string>) => Promise<string>;

/** Equal content has the same revision in the page and in the companion. */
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

/** For files whose revision is known. */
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
