import { UserError } from '../core/errors.ts';
import { sleep } from './sleep.ts';
import { bytesSource } from './source.ts';
import { type Appender, fill, pathParts, type Store } from './store.ts';

interface MemoryFile {
  buffer: Uint8Array;
  size: number;
}

const emptyFile = (): MemoryFile => ({ buffer: new Uint8Array(), size: 0 });
const keyOf = (path: string): string => pathParts(path).join('/');

function appenderOf(file: MemoryFile): Appender {
  function resize(size: number): void {
    if (size > file.buffer.length) {
      const larger = new Uint8Array(Math.max(size, 2 * file.buffer.length));
      larger.set(file.buffer);
      file.buffer = larger;
    }
    file.size = size;
  }
  return {
    get size() {
      return file.size;
    },
    async append(bytes) {
      resize(file.size + bytes.length);
      file.buffer.set(bytes, file.size - bytes.length);
    },
    truncate: async (size) => resize(size),
    flush: async () => undefined,
    close: async () => undefined,
  };
}

/** A store that lasts as long as its process or page. */
export function memoryStore(): Store {
  const files = new Map<string, MemoryFile>();
  const locks = new Map<string, symbol>();
  const below = (folder: string): [string, MemoryFile][] =>
    [...files].filter(([path]) => keyOf(folder) === '' || path.startsWith(`${keyOf(folder)}/`));

  return {
    async open(path) {
      const file = files.get(keyOf(path));
      return file && bytesSource(pathParts(path).at(-1)!, file.buffer.subarray(0, file.size));
    },
    async write(path, content) {
      const file = emptyFile();
      await fill(appenderOf(file), content);
      files.set(keyOf(path), file);
    },
    async append(path) {
      const file = files.get(keyOf(path)) ?? emptyFile();
      files.set(keyOf(path), file);
      return appenderOf(file);
    },
    async rename(from, to) {
      const [source, target] = [keyOf(from), keyOf(to)];
      const file = files.get(source);
      if (!file) throw new UserError('bad-input', `Can't rename ${from}: there is no such file.`);
      files.delete(source);
      files.set(target, file);
    },
    async remove(path) {
      files.delete(keyOf(path));
      for (const [file] of below(path)) files.delete(file);
    },
    list: async (folder) => below(folder).map(([path, { size }]) => ({ path, size })),
    async lock(path, { wait, signal } = {}) {
      signal?.throwIfAborted();
      const key = keyOf(path);
      while (locks.has(key)) {
        if (!wait) throw new UserError('locked', `${path} is in use by another job. Wait for it to finish.`);
        await sleep(10, signal);
      }
      const holder = Symbol();
      locks.set(key, holder);
      return async () => {
        if (locks.get(key) === holder) locks.delete(key);
      };
    },
  };
}
