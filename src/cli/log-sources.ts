import { readdir, stat } from 'node:fs/promises';
import path from 'node:path';
import { peekHeader } from '../experiments/eval/read.ts';
import { onDisk } from '../io/disk-errors.ts';
import { fileSource } from '../io/disk-store.ts';
import type { ByteSource } from '../io/source.ts';

/** Each goes by its whole path, since logs of one name often lie in several folders. */
export function openLogs(files: readonly string[]): Promise<ByteSource[]> {
  return Promise.all(files.map(async (file) => ({ ...(await fileSource(file)), name: file })));
}

async function logsAt(place: string): Promise<string[]> {
  if (!(await stat(place).catch(() => undefined))?.isDirectory()) return [place];
  const names = await onDisk('read', place, () => readdir(place));
  return names
    .filter((name) => name.endsWith('.jsonl'))
    .sort()
    .map((name) => path.join(place, name));
}

/** The logs that `--reuse` names, each a file or a folder, less the job's own. */
export async function openReusedLogs(places: readonly string[], out: string): Promise<ByteSource[]> {
  const files = (await Promise.all(places.map(logsAt))).flat();
  const others = files.filter((file) => path.resolve(file) !== path.resolve(out));
  const sources = await openLogs(others);
  // A job beside this one may have just made its file.
  return sources.filter(({ size }) => size > 0);
}

/** A log's later critiques need its drafts again, token for token, which another backend may not give. */
export async function backendToResume(log: string): Promise<'cpu' | undefined> {
  const header = await fileSource(log).then(peekHeader, () => undefined);
  return header?.model.backend === 'cpu' ? 'cpu' : undefined;
}
