/** Files on disk: a folder as a `Store`, and a file or a pipe as a `ByteSource`. */
import { randomUUID } from 'node:crypto';
import { createReadStream, fstatSync, type Stats } from 'node:fs';
import fs from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { UserError } from '../core/errors.ts';
import { formatBytes } from '../core/progress.ts';
import { hasCode, ifPresent, makeFolder, onDisk, realPlace } from './disk.ts';
import { LOCK_SUFFIX, lockOnDisk } from './disk-lock.ts';
import { type ByteSource, checkRange } from './source.ts';
import { type Appender, fill, pathParts, type Store, TEMPORARY_SUFFIX } from './store.ts';

const MOST_BYTES_PER_CALL = 2 ** 30;

function checkRegular(verb: string, file: string, stats: Stats): void {
  if (stats.isFile()) return;
  const reason = stats.isDirectory() ? 'it is a folder' : 'it is not a regular file';
  throw new UserError('bad-input', `Can't ${verb} ${file}: ${reason}.`);
}

/** Opens the file anew for each read, so a source needs no closing. */
export async function regularFileSource(file: string): Promise<ByteSource> {
  const stats = await onDisk('read', file, () => fs.stat(file));
  checkRegular('read', file, stats);
  const changed = (): UserError =>
    new UserError('damaged-file', `${file} changed while it was being read. Try again.`);
  const source = { name: path.basename(file), size: stats.size, path: path.resolve(file) };
  return {
    ...source,
    read: (offset, length, room) =>
      onDisk('read', file, async () => {
        checkRange(source, offset, length);
        const handle = await fs.open(source.path);
        try {
          if ((await handle.stat()).ino !== stats.ino) throw changed();
          const bytes = room?.subarray(0, length) ?? new Uint8Array(length);
          for (let at = 0; at < length;) {
            const { bytesRead } = await handle.read(
              bytes,
              at,
              Math.min(length - at, MOST_BYTES_PER_CALL),
              offset + at,
            );
            if (bytesRead === 0) throw changed();
            at += bytesRead;
          }
          return bytes;
        } finally {
          await handle.close();
        }
      }),
  };
}

/** The real place of a file that is about to be written, with its folder made. A link to it stays a link. */
async function placeToWrite(file: string): Promise<string> {
  const stats = await ifPresent(fs.stat(file));
  if (stats) checkRegular('write', file, stats);
  const place = await realPlace(file);
  await makeFolder(path.dirname(place));
  return place;
}

async function openAppender(file: string, name = file): Promise<Appender> {
  const writing = <T>(work: () => Promise<T>): Promise<T> => onDisk('write', name, work);
  // Not O_APPEND, with which Windows can't truncate.
  const handle = await writing(async () =>
    fs.open(await placeToWrite(file), fs.constants.O_WRONLY | fs.constants.O_CREAT),
  );
  let { size } = await handle.stat();
  return {
    get size() {
      return size;
    },
    append: (bytes) =>
      writing(async () => {
        // A lock goes by the file's name, so it can't keep out a writer that came by a hard link.
        if ((await handle.stat()).size !== size)
          throw new UserError('locked', `${name} is being written by another process too.`);
        for (let at = 0; at < bytes.length;) {
          const { bytesWritten } = await handle.write(
            bytes,
            at,
            Math.min(bytes.length - at, MOST_BYTES_PER_CALL),
            size,
          );
          at += bytesWritten;
          size += bytesWritten;
        }
      }),
    async truncate(length) {
      await writing(() => handle.truncate(length));
      size = length;
    },
    flush: () => writing(() => handle.datasync()),
    close: () => writing(() => handle.close()),
  };
}

export function diskStore(folder: string): Store {
  const root = path.resolve(folder);
  const locate = (file: string): string => path.join(root, ...pathParts(file));

  const move = (from: string, to: string): Promise<void> =>
    onDisk('write', to, async () => {
      await makeFolder(path.dirname(to));
      await fs.rename(from, to);
    });

  async function list(below: string): ReturnType<Store['list']> {
    const files = [];
    const entries = await ifPresent(fs.readdir(locate(below), { withFileTypes: true }));
    for (const entry of entries ?? []) {
      if (entry.name.endsWith(LOCK_SUFFIX)) continue;
      const file = [...pathParts(below), entry.name].join('/');
      const stats = await ifPresent(fs.stat(locate(file)));
      if (entry.isDirectory()) files.push(...(await list(file)));
      else if (stats?.isFile()) files.push({ path: file, size: stats.size });
    }
    return files;
  }

  return {
    async open(file) {
      try {
        return await regularFileSource(locate(file));
      } catch (error) {
        const { cause } = error as Error;
        if (hasCode(cause, 'ENOENT', 'ENOTDIR')) return undefined;
        throw error;
      }
    },
    async write(file, content) {
      const target = locate(file);
      const place = await onDisk('write', target, () => placeToWrite(target));
      const temporary = path.join(path.dirname(place), `.${randomUUID()}${TEMPORARY_SUFFIX}`);
      const appender = await openAppender(temporary, target);
      try {
        await fill(appender, content);
        await move(temporary, place);
      } finally {
        await fs.rm(temporary, { force: true });
      }
    },
    append: async (file) => openAppender(locate(file)),
    rename: async (from, to) => move(locate(from), locate(to)),
    remove: async (file) =>
      onDisk('remove', locate(file), () => fs.rm(locate(file), { recursive: true, force: true })),
    list: async (below) => onDisk('read', locate(below), () => list(below)),
    lock: async (file, options) =>
      onDisk('write', locate(file), async () => {
        const stats = await ifPresent(fs.stat(locate(file)));
        if (stats && !stats.isDirectory()) checkRegular('write', locate(file), stats);
        return lockOnDisk(locate(file), options);
      }),
  };
}

/** `small` is for files that are read whole, as a dataset is; `large` for logs, traces and weights. */
export const SPOOL_LIMITS = { small: 200e6, large: 2e9 } as const;

/** Spooled files stay open until the process ends, since a source is never closed. */
const copies: fs.FileHandle[] = [];

/** Copies a stream that can be read only once to a temporary file, since readers need random access. */
export async function spool(
  name: string,
  chunks: AsyncIterable<Uint8Array>,
  mostBytes: number,
): Promise<ByteSource> {
  const copying = <T>(work: () => Promise<T>): Promise<T> => onDisk(`copy ${name} to`, tmpdir(), work);
  const file = path.join(tmpdir(), `thinktwice-${randomUUID()}`);
  const copy = await copying(() => fs.open(file, 'wx+', 0o600));
  copies.push(copy);
  // Unlinked while open, the file is freed however the process ends.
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

const identityOf = ({ dev, ino }: Stats): string => `${dev} ${ino}`;

/** A pipe gives its content once, and a command may open its input twice. */
const pipes = new Map<string, Promise<ByteSource>>();

/** An input that the user names: a file, or a pipe, which is read to its end now. */
export async function fileSource(
  file: string,
  mostPipedBytes: number = SPOOL_LIMITS.small,
): Promise<ByteSource> {
  const stats = await onDisk('read', file, () => fs.stat(file));
  if (!stats.isFIFO() && !stats.isSocket() && !stats.isCharacterDevice()) return regularFileSource(file);
  const identity = identityOf(stats);
  if (!pipes.has(identity)) {
    // Standard input is a socket under ssh or another Node program, and a socket can't be opened by name.
    const isStdin = identity === identityOf(fstatSync(0));
    const chunks = async function* (): AsyncGenerator<Uint8Array> {
      yield* isStdin ? process.stdin : createReadStream(file);
    };
    const name = file.startsWith('/dev/') ? file : path.basename(file);
    pipes.set(
      identity,
      onDisk('read', file, () => spool(name, chunks(), mostPipedBytes)),
    );
  }
  return pipes.get(identity)!;
}

/** Whether a name is that of a file or a pipe, and not of a folder or of nothing. */
export async function isFileOrPipe(file: string): Promise<boolean> {
  return (await fs.stat(file).catch(() => undefined))?.isDirectory() === false;
}
