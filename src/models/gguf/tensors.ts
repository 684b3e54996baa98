import { GGMLQuantizationType as Type, type GGUFParseOutput } from '@huggingface/gguf';
import { UserError } from '../../core/errors.ts';
import { toFloat32 } from '../../io/safetensors.ts';
import type { ByteSource } from '../../io/source.ts';
import { unsupported } from '../files.ts';
import { unpack } from '../packing.ts';
import type { Matrix } from '../tensors.ts';
import { BLOCK_TYPES, repack } from './blocks.ts';

/** Where a checkpoint's row lies in an interleaved tensor. */
export function interleavedRow(row: number, headSize: number): number {
  const within = row % headSize;
  return row - within + 2 * (within % (headSize / 2)) + Math.floor(within / (headSize / 2));
}

/** A divisor for each RoPE frequency, which is how Llama 3's scaling is stored. */
export const ROPE_DIVISORS = 'rope_freqs.weight';

const FLOAT_BYTES: Partial<Record<Type, number>> = { [Type.F32]: 4, [Type.F16]: 2, [Type.BF16]: 2 };
const KNOWN_TYPES = [...Object.keys(FLOAT_BYTES), ...Object.keys(BLOCK_TYPES)].map(
  (type) => Type[Number(type)],
);

/** A tensor whose bytes are known to lie within its file, and to be its own. */
export interface FileTensor {
  name: string;
  type: Type;
  rows: number;
  columns: number;
  rowBytes: number;
  source: ByteSource;
  offset: number;
}

export function fileTensors(
  source: ByteSource,
  { tensorInfos, tensorDataOffset }: GGUFParseOutput,
): FileTensor[] {
  const damaged = (fault: string): UserError => new UserError('damaged-file', `${source.name} ${fault}.`);
  const tensors = tensorInfos.map(({ name, dtype: type, shape, offset }): FileTensor => {
    const [columns = 0, rows = 1, ...more] = shape.map(Number);
    const blocks = BLOCK_TYPES[type];
    const bytesPerValue = FLOAT_BYTES[type] ?? (blocks && blocks.bytes / blocks.values);
    if (!bytesPerValue) {
      unsupported(
        source.name,
        `${name} has type ${Type[type] ?? type}. Choose a file of ${KNOWN_TYPES.join(', ')}`,
      );
    }
    if (more.some((size) => size !== 1) || columns * rows === 0 || columns % (blocks?.values ?? 1) !== 0) {
      throw damaged(`is damaged: ${name} can't have the shape [${shape.join(', ')}]`);
    }
    return {
      name,
      type,
      rows,
      columns,
      rowBytes: columns * bytesPerValue,
      source,
      offset: Number(tensorDataOffset + offset),
    };
  });
  let used = 0;
  for (const { name, offset, rows, rowBytes } of tensors.toSorted((a, b) => a.offset - b.offset)) {
    if (offset < used) throw damaged(`is damaged: ${name} overlaps another tensor`);
    used = offset + rows * rowBytes;
    if (used > source.size) throw damaged(`is cut short: it ends before the end of ${name}`);
  }
  return tensors;
}

/** With `headSize`, rows are put back into the checkpoint's order. */
export function matrixOf(tensor: FileTensor, headSize?: number): Matrix {
  const { name, type, rows, columns, rowBytes, source, offset } = tensor;
  const plain = (start: number, count: number): Promise<Uint8Array<ArrayBuffer>> =>
    source.read(offset + start * rowBytes, count * rowBytes);

  async function raw(start: number, count: number): Promise<Uint8Array<ArrayBuffer>> {
    if (!headSize) return plain(start, count);
    const first = start - (start % headSize);
    const heads = await plain(first, Math.ceil((start + count - first) / headSize) * headSize);
    const ordered = new Uint8Array(count * rowBytes);
    for (let row = 0; row < count; row++) {
      const from = (interleavedRow(start + row, headSize) - first) * rowBytes;
      ordered.set(heads.subarray(from, from + rowBytes), row * rowBytes);
    }
    return ordered;
  }

  const blocks = BLOCK_TYPES[type];
  if (!blocks)
    return {
      name,
      rows,
      columns,
      readRows: async (start, count) => toFloat32(Type[type], await raw(start, count)),
    };
  const quantized: Matrix['quantized'] = {
    packing: blocks.packing,
    read: async (start, count) => repack(blocks, await raw(start, count)),
  };
  return {
    name,
    rows,
    columns,
    quantized,
    readRows: async (start, count) => unpack(await quantized.read(start, count), blocks.packing),
  };
}
