import { UserError } from '../core/errors.ts';
import type { ByteSource } from './source.ts';

/** A file's bytes, whole or in pieces. */
type Content = Uint8Array | readonly Uint8Array[] | AsyncIterable<Uint8Array>;

/** A file open for adding to its end. */
export interface Appender {
  /** Bytes in the file now. */
  readonly size: number;
  append(bytes: Uint8Array): Promise<void>;
  truncate(size: number): Promise<void>;
  /** Resolves once what was appended would survive a crash. */
  flush(): Promise<void>;
  close(): Promise<void>;
}

/**
 * A tree of files: a folder on disk, or the browser's private file system. Paths are relative and
 * use "/"; folders appear as needed. A full disk is a `storage-full` error.
 */
export interface Store {
  /** Undefined where there is no such file. */
  open(path: string): Promise<ByteSource | undefined>;
  /** Writes a temporary file and renames it, so that the file is whole or absent. */
  write(path: string, content: Content): Promise<void>;
  /** Creates the file if it is missing. */
  append(path: string): Promise<Appender>;
  rename(from: string, to: string): Promise<void>;
  /** Removes a file or a whole folder; a missing one is no error. */
  remove(path: string): Promise<void>;
  /** Every file below a folder, with paths from the store's root. */
  list(folder: string): Promise<{ path: string; size: number }[]>;
  /**
   * Takes a lock that a dead process or closed tab can't keep, and returns its release.
   * Without `wait`, a lock that is held is a `locked` error.
   */
  lock(path: string, options?: { wait?: boolean; signal?: AbortSignal }): Promise<() => Promise<void>>;
}

/** Ends the name of a file that `write` has not finished. A killed process or a closed tab leaves it behind. */
export const TEMPORARY_SUFFIX = '.tmp';
export const isTemporary = (path: string): boolean => path.endsWith(TEMPORARY_SUFFIX);

/** Appends all of `content` and flushes it. The file is closed whatever happens. */
export async function fill(file: Appender, content: Content): Promise<void> {
  try {
    for await (const bytes of content instanceof Uint8Array ? [content] : content) await file.append(bytes);
    await file.flush();
  } finally {
    await file.close();
  }
}

/** Whether a path stays below the folder that it is joined to, on any system. */
export function staysInside(path: string): boolean {
  return !path.includes('\0') && !/^[\\/]/.test(path) && !path.split(/[\\/]/).includes('..');
}

/** The names along a store's path; none for its root. */
export function pathParts(path: string): string[] {
  if (!staysInside(path))
    throw new UserError('bad-input', `${JSON.stringify(path)} leads out of its folder.`);
  return path.split('/').filter((part) => part !== '' && part !== '.');
}
