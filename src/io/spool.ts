/** Readers go back and forth in a file, so what can be read only once is first copied to a temporary one. */
import { randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { UserError } from '../core/errors.ts';
import { formatBytes } from '../core/progress.ts';
import { onDisk } from './disk-errors.ts';
import { type ByteSource, checkRange } from './source.ts';

/** `small` is for files that are read whole, as a dataset is; `large` for logs, traces and weights. */
export const SPOOL_LIMITS = { small: 200e6, large: 2e9 } as const;

/** Held until the process ends, since a source is never closed. */
const copies: fs.FileHandle[] = [];

export async function spool(
  name: string,
  chunks: AsyncIterable<Uint8Array>,
  mostBytes: number,
): Promise<ByteSource> {
  const copying = <T>(work: () => Promise<T>): Promise<T> => onDisk(`copy ${name} to`, tmpdir(), work);
  const file = path.join(tmpdir(), `thinktwice-${randomUUID()}`);
  const copy = await copying(() => fs.open(file, 'wx+', 0o600));
  copies.push(copy);
  // An open file without a name is gone however the process ends.
  await fs.rm(file);
  let size = 0;
  for await (const chunk of chunks) {
    if ((size += chunk.length) > mostBytes) {
      throw new UserError(
        'bad-input',
        `${name} gives more than ${formatBytes(mostBytes)}, which is the limit for this input from a pipe or a gzip file.`,
      );
    }
    await copying(() => copy.appendFile(chunk));
  }
  return {
    name,
    size,
    async read(offset, length) {
      checkRange({ name, size }, offset, length);
      return (await copy.read(new Uint8Array(length), 0, length, offset)).buffer;
    },
  };
}
