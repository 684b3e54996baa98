import { blobRepository } from '../../src/io/browser-repository.ts';
import { ggufBytes, type GgufValue, readGgufHeader } from '../../src/io/gguf.ts';
import type { Repository } from '../../src/io/repository.ts';
import { bytesSource } from '../../src/io/source.ts';
import { openCheckpoint } from '../../src/models/checkpoint.ts';
import { fileTensors } from '../../src/models/gguf/tensors.ts';
import { writeGguf, type WrittenType } from '../../src/models/gguf/write.ts';

export const dropped = (bytes: Uint8Array) =>
  blobRepository('m.gguf', [['m.gguf', new Blob([bytes as BlobPart])]]);

async function joined(stream: AsyncIterable<Uint8Array>) {
  const pieces = [];
  for await (const piece of stream) pieces.push(piece);
  return Buffer.concat(pieces);
}

export async function packed(repository: Repository, type: WrittenType) {
  const { describe, weights } = await openCheckpoint(repository);
  return joined(writeGguf('tiny', await describe(), await weights.open(), type));
}

function asWritten(value: unknown) {
  if (Array.isArray(value) && typeof value[0] === 'number') return Int32Array.from(value);
  return (typeof value === 'number' && !Number.isInteger(value) ? { float: value } : value) as GgufValue;
}

/** The file with some keys of its header replaced, added or (as undefined) removed. */
export async function withHeader(file: Uint8Array, changes: Record<string, GgufValue | undefined>) {
  const source = bytesSource('m.gguf', file);
  const header = await readGgufHeader(source);
  const metadata = Object.entries({ ...header.metadata, ...changes })
    .filter(([key, value]) => key.includes('.') && value !== undefined)
    .map(([key, value]) => [key, asWritten(value)]);
  const tensors = fileTensors(source, header).map(({ name, type, rows, columns, rowBytes, offset }) => ({
    name,
    type,
    shape: [columns, rows],
    bytes: rows * rowBytes,
    data: () => [file.subarray(offset, offset + rows * rowBytes)],
  }));
  return joined(ggufBytes(Object.fromEntries(metadata), tensors));
}
