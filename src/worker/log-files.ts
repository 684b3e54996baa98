/** Where evaluation logs lie in the browser's store. */
import { UserError } from '../core/errors.ts';
import { fingerprint } from '../core/hash.ts';
import type { ByteSource } from '../io/source.ts';
import type { Store } from '../io/store.ts';

const FOLDER = 'logs';

/** Newest first. */
export async function logFiles(store: Store): Promise<{ path: string; size: number }[]> {
  const files = await store.list(FOLDER);
  return files.filter(({ path }) => path.endsWith('.jsonl')).sort((a, b) => (a.path < b.path ? 1 : -1));
}

/** Equal identities get the same path, so running a job again resumes it. */
export async function logPath(store: Store, dataset: string, identity: unknown): Promise<string> {
  const ending = `_${fingerprint(identity)}.jsonl`;
  const known = (await logFiles(store)).find(({ path }) => path.endsWith(ending));
  const time = new Date().toISOString().replace(/[-:]|\..*/g, '');
  return known?.path ?? `${FOLDER}/${time}_${dataset.replace(/\W+/g, '-').slice(0, 40)}${ending}`;
}

export async function logSource(store: Store, path: string): Promise<ByteSource> {
  const source = await store.open(path);
  if (!source) throw new UserError('bad-input', 'This log is no longer in the browser’s storage.');
  return source;
}
