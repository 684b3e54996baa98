import { UserError } from '../core/errors.ts';
import type { Watch } from '../core/progress.ts';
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
