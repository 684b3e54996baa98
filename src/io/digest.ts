import { createSHA1, createSHA256, type IHasher } from 'hash-wasm';
import { type ByteSource, chunksOf } from './source.ts';

/** The hub identifies an LFS file by its SHA-256, and any other by git's SHA-1 of the blob. */
export async function hasherFor({ digest, size }: { digest: string; size: number }): Promise<IHasher> {
  return digest.length === 64 ? createSHA256() : (await createSHA1()).update(`blob ${size}\0`);
}

interface HashOptions {
  signal?: AbortSignal;
  onBytes?: (count: number) => void;
}

/** Adds all of a file to a hash. */
export async function feed(
  hasher: IHasher,
  source: ByteSource,
  { signal, onBytes }: HashOptions,
): Promise<IHasher> {
  for await (const chunk of chunksOf(source)) {
    signal?.throwIfAborted();
    hasher.update(chunk);
    onBytes?.(chunk.length);
  }
  return hasher;
}

/** SHA-256, in hex, of a file of any size. */
export async function hashSource(source: ByteSource, options: HashOptions = {}): Promise<string> {
  return (await feed(await createSHA256(), source, options)).digest();
}
