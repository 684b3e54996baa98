import { readdir, stat } from 'node:fs/promises';
import path from 'node:path';
import { onDisk, realPlace } from '../io/disk.ts';
import { fileSource, spool, SPOOL_LIMITS } from '../io/disk-store.ts';
import type { ByteSource } from '../io/source.ts';
import { isGzip, unpackedChunks } from '../tasks/rows/bytes.ts';

/** A log goes by its whole path, since logs of one name often lie in several folders. */
async function openLogFile(file: string): Promise<ByteSource> {
  const source = { ...(await fileSource(file, SPOOL_LIMITS.large)), name: file };
  return (await isGzip(source)) ? spool(file, unpackedChunks(source), SPOOL_LIMITS.large) : source;
}

/** In turn: each pipe that waits for its writer holds one of the few threads that do Node's file work. */
export async function openLogs(files: readonly string[]): Promise<ByteSource[]> {
  const sources = [];
  for (const file of files) sources.push(await openLogFile(file));
  return sources;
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
  const [own, ...real] = await Promise.all(
    [out, ...files].map((file) => onDisk('read', file, () => realPlace(file))),
  );
  const others = files.filter((_, at) => real[at] !== own);
  const sources = await openLogs(others);
  // A job beside this one may have just made its file.
  return sources.filter(({ size }) => size > 0);
}
