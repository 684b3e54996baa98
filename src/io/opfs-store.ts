/** A store in the browser's origin private file system (OPFS). Writing needs a dedicated worker. */
import { retry } from 'es-toolkit/function/retry';
import { UserError } from '../core/errors.ts';
import { blobSource, type ByteSource, checkRange } from './source.ts';
import { type Appender, fill, pathParts, type Store, TEMPORARY_SUFFIX } from './store.ts';

/** What workers have beyond TypeScript's DOM library. */
interface WorkerFileHandle extends FileSystemFileHandle {
  move(folder: FileSystemDirectoryHandle, name: string): Promise<void>;
  createSyncAccessHandle(): Promise<{
    getSize(): number;
    write(bytes: Uint8Array, options: { at: number }): number;
    truncate(size: number): void;
    flush(): void;
    close(): void;
  }>;
}

/** A log can grow between taking its File and reading it. */
const READ_RETRIES = 4;

const isDomError = (error: unknown, ...names: string[]): boolean =>
  error instanceof DOMException && names.includes(error.name);

const storageFull = (): UserError =>
  new UserError(
    'storage-full',
    "The browser's storage is full. Delete a stored model or free some disk space, and try again. " +
      'A private window has much less room.',
  );

const inUse = (path: string): UserError =>
  new UserError(
    'locked',
    `${path} is in use by another job or tab. Wait for it to finish, or close that tab.`,
  );

async function writing<T>(path: string, work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (isDomError(error, 'QuotaExceededError')) throw storageFull();
    throw isDomError(error, 'NoModificationAllowedError') ? inUse(path) : error;
  }
}

async function ifFound<T>(work: () => Promise<T>): Promise<T | undefined> {
  try {
    return await work();
  } catch (error) {
    if (isDomError(error, 'NotFoundError', 'TypeMismatchError')) return undefined;
    throw error;
  }
}

async function sourceOf(handle: FileSystemFileHandle): Promise<ByteSource> {
  const { name, size } = await handle.getFile();
  return {
    name,
    size,
    blob: () => handle.getFile(),
    async read(offset, length) {
      checkRange({ name, size }, offset, length);
      // A File can't be read once more was appended, so each read takes a new one.
      const read = async (): ReturnType<ByteSource['read']> => {
        const file = await ifFound(() => handle.getFile());
        if (file) return blobSource(name, file).read(offset, length);
        throw new UserError('damaged-file', `${name} was deleted while it was being read. Try again.`);
      };
      return retry(read, {
        retries: READ_RETRIES,
        shouldRetry: (error) => isDomError(error, 'NotReadableError'),
      });
    },
  };
}

async function appenderOf(path: string, handle: WorkerFileHandle): Promise<Appender> {
  const access = await handle.createSyncAccessHandle();
  let size = access.getSize();
  return {
    get size() {
      return size;
    },
    append: (bytes) =>
      writing(path, () => {
        const written = access.write(bytes, { at: size });
        size = access.getSize();
        // Some browsers report a full disk only by this count.
        if (written !== bytes.length) throw storageFull();
      }),
    async truncate(length) {
      await writing(path, () => access.truncate(length));
      size = length;
    },
    flush: () => writing(path, () => access.flush()),
    close: async () => access.close(),
  };
}

const webLock: Store['lock'] = (path, { wait, signal } = {}) =>
  new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const name = `thinktwice:${pathParts(path).join('/')}`;
    const held: Promise<unknown> = navigator.locks
      .request(name, wait ? { signal } : { ifAvailable: true }, (lock) => {
        if (!lock) throw inUse(path);
        return new Promise<void>((release) =>
          resolve(async () => {
            release();
            await held;
          }),
        );
      })
      .catch(reject);
  });

async function openRoot(): Promise<FileSystemDirectoryHandle> {
  try {
    // Sites under one host, as on GitHub Pages, share a file system.
    return await (await navigator.storage.getDirectory()).getDirectoryHandle('thinktwice', { create: true });
  } catch (cause) {
    throw new UserError(
      'storage-full',
      'This browser gives the page no storage. Use an ordinary window, not a private one, on https or localhost.',
      { cause },
    );
  }
}

export async function opfsStore(): Promise<Store> {
  const root = await openRoot();

  async function folderAt(parts: string[], create = false): Promise<FileSystemDirectoryHandle> {
    let folder = root;
    for (const part of parts) folder = await folder.getDirectoryHandle(part, { create });
    return folder;
  }

  async function placeOf(path: string, create = false): Promise<[FileSystemDirectoryHandle, string]> {
    const parts = pathParts(path);
    return [await folderAt(parts.slice(0, -1), create), parts.at(-1) ?? ''];
  }

  async function fileAt(path: string, create = false): Promise<WorkerFileHandle> {
    const [folder, name] = await placeOf(path, create);
    return (await folder.getFileHandle(name, { create })) as WorkerFileHandle;
  }

  const store: Store = {
    open: (path) => ifFound(async () => sourceOf(await fileAt(path))),
    async write(path, content) {
      // The temporary name is fixed for each file, so that the next write reclaims what a closed tab left.
      const temporary = path + TEMPORARY_SUFFIX;
      const release = await webLock(temporary, { wait: true });
      try {
        await store.remove(temporary);
        await fill(await store.append(temporary), content);
        await store.rename(temporary, path);
      } finally {
        await store.remove(temporary).finally(release);
      }
    },
    append: (path) => writing(path, async () => appenderOf(path, await fileAt(path, true))),
    rename: (from, to) => writing(to, async () => (await fileAt(from)).move(...(await placeOf(to, true)))),
    remove: (path) =>
      writing(path, () =>
        ifFound(async () => {
          const [folder, name] = await placeOf(path);
          await folder.removeEntry(name, { recursive: true });
        }),
      ),
    async list(below) {
      const parts = pathParts(below);
      const files = [];
      for await (const name of (await ifFound(() => folderAt(parts)))?.keys() ?? []) {
        const path = [...parts, name].join('/');
        const source = await store.open(path);
        files.push(...(source ? [{ path, size: source.size }] : await store.list(path)));
      }
      return files;
    },
    lock: webLock,
  };
  return store;
}
