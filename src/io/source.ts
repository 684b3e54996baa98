import { UserError } from '../core/errors.ts';

const CHUNK_BYTES = 4 * 2 ** 20;

/** A file that is read by range, so that it is never in memory whole. */
export interface ByteSource {
  name: string;
  size: number;
  /** Gives exactly `length` bytes or fails. They have a buffer of their own, or are the start of `room`. */
  read(offset: number, length: number, room?: Uint8Array<ArrayBuffer>): Promise<Uint8Array<ArrayBuffer>>;
  /** Where the file is, if it is on a disk that native code can open. */
  path?: string;
  /** The whole file without reading it, if it is in a browser's storage. */
  blob?(): Promise<Blob>;
}

export function checkRange(source: Pick<ByteSource, 'name' | 'size'>, offset: number, length: number): void {
  if (offset < 0 || length < 0 || offset + length > source.size) {
    throw new UserError(
      'damaged-file',
      `${source.name} is cut short: it has ${source.size} bytes, and ${offset + length} are needed.`,
    );
  }
}

export function blobSource(name: string, blob: Blob): ByteSource {
  const source: ByteSource = {
    name,
    size: blob.size,
    async read(offset, length) {
      checkRange(source, offset, length);
      return new Uint8Array(await blob.slice(offset, offset + length).arrayBuffer());
    },
  };
  return source;
}

export function bytesSource(name: string, bytes: Uint8Array): ByteSource {
  const source: ByteSource = {
    name,
    size: bytes.length,
    async read(offset, length) {
      checkRange(source, offset, length);
      return new Uint8Array(bytes.subarray(offset, offset + length));
    },
  };
  return source;
}

export async function readText(source: ByteSource): Promise<string> {
  return new TextDecoder().decode(await source.read(0, source.size));
}

export async function* chunksOf(source: ByteSource, start = 0): AsyncGenerator<Uint8Array<ArrayBuffer>> {
  const { size } = source;
  for (let at = start; at < size; at += CHUNK_BYTES) yield source.read(at, Math.min(CHUNK_BYTES, size - at));
}

/** Collects chunks in a Blob to be saved, which the browser may keep out of memory. */
export async function chunksBlob(chunks: AsyncIterable<Uint8Array>): Promise<Blob> {
  const pieces = [];
  for await (const chunk of chunks) pieces.push(new Blob([chunk as Uint8Array<ArrayBuffer>]));
  return new Blob(pieces);
}

export const sourceBlob = (source: ByteSource): Promise<Blob> => chunksBlob(chunksOf(source));

/** Reads a cache's JSON file. A missing or damaged one gives undefined, since it can be made again. */
export async function readJsonOrNothing(source: ByteSource | undefined): Promise<unknown> {
  try {
    return source && JSON.parse(await readText(source));
  } catch {
    return undefined;
  }
}
