/** Reads and writes safetensors files. */
import { Float16Array } from '@petamoriken/float16';
import { z } from 'zod';
import { UserError } from '../core/errors.ts';
import { parseJson, validate } from '../core/validate.ts';
import { FLOAT16_VALUES } from './float16.ts';
import type { ByteSource } from './source.ts';

/** The format's own limit is 100 MB; a checkpoint of thousands of tensors needs under 1 MB. */
const MAX_HEADER_BYTES = 16 << 20;
const FLOAT_BYTES: Record<string, number | undefined> = { F64: 8, F32: 4, F16: 2, BF16: 2 };

const count = z.int().nonnegative();
const entrySchema = z.object({
  dtype: z.string(),
  shape: z.array(count),
  data_offsets: z.tuple([count, count]),
});
const headerSchema = z.object({ __metadata__: z.record(z.string(), z.string()).nullish() }).loose();

/**
 * Memory that one read after another may use for its result. A fresh array for each would have the garbage collector walk
 * the tokenizer's tables thousands of times for one model.
 */
export interface ReadRoom {
  stored: Uint8Array<ArrayBuffer>;
  floats: Float32Array<ArrayBuffer>;
}

export const readRoomFor = (values: number): ReadRoom => ({
  stored: new Uint8Array(FLOAT_BYTES.F64! * values),
  floats: new Float32Array(values),
});

export interface StoredTensor {
  shape: readonly number[];
  /** `count` values from the `start`th on, as f32. */
  read(start: number, count: number, room?: ReadRoom): Promise<Float32Array<ArrayBuffer>>;
}

export interface Safetensors {
  metadata: Record<string, string>;
  tensors: ReadonlyMap<string, StoredTensor>;
}

export function elementCount(shape: readonly number[]): number {
  return shape.reduce((product, size) => product * size, 1);
}

/** Converts little-endian F64, F32, F16 or BF16 values. */
export function toFloat32(
  dtype: string,
  bytes: Uint8Array<ArrayBuffer>,
  room?: ReadRoom,
): Float32Array<ArrayBuffer> {
  if (dtype === 'F32') return new Float32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4);
  if (dtype === 'F64')
    return new Float32Array(new Float64Array(bytes.buffer, bytes.byteOffset, bytes.length / 8));
  const words = new Uint16Array(bytes.buffer, bytes.byteOffset, bytes.length / 2);
  const values = room?.floats.subarray(0, words.length) ?? new Float32Array(words.length);
  if (dtype === 'BF16') {
    const bits = new Int32Array(values.buffer);
    for (let i = 0; i < words.length; i++) bits[i] = words[i]! << 16;
  } else {
    for (let i = 0; i < words.length; i++) values[i] = FLOAT16_VALUES[words[i]!]!;
  }
  return values;
}

/** A header's length, which never needs its eighth byte, and then JSON. */
export const startsAsSafetensors = (bytes: Uint8Array): boolean =>
  bytes[7] === 0 && bytes[8] === '{'.charCodeAt(0);

/** Reads and checks the header. Values are read when they are asked for. */
export async function openSafetensors(source: ByteSource): Promise<Safetensors> {
  const damaged = (fault: string): UserError => new UserError('damaged-file', `${source.name} ${fault}.`);
  const start = await source.read(0, Math.min(source.size, 9));
  if (start[8] !== '{'.charCodeAt(0)) throw damaged(`is not a safetensors file${describeImpostor(start)}`);
  const headerBytes = Number(new DataView(start.buffer, start.byteOffset).getBigUint64(0, true));
  if (headerBytes > MAX_HEADER_BYTES) throw damaged(`is damaged: it claims a header of ${headerBytes} bytes`);

  const what = `The header of ${source.name}`;
  const json = parseJson(new TextDecoder().decode(await source.read(8, headerBytes)), what);
  const { __metadata__: metadata, ...header } = validate(headerSchema, json, what, 'damaged-file');
  const entries = Object.entries(validate(z.record(z.string(), entrySchema), header, what, 'damaged-file'));
  entries.sort(
    ([, a], [, b]) => a.data_offsets[0] - b.data_offsets[0] || a.data_offsets[1] - b.data_offsets[1],
  );

  const tensors = new Map<string, StoredTensor>();
  let used = 0;
  for (const [
    name,
    {
      dtype,
      shape,
      data_offsets: [from, to],
    },
  ] of entries) {
    const width = Object.hasOwn(FLOAT_BYTES, dtype) ? FLOAT_BYTES[dtype] : undefined;
    if (from < used) throw damaged(`is damaged: ${name} overlaps another tensor`);
    if (to < from || (width && to - from !== width * elementCount(shape))) {
      throw damaged(`is damaged: ${name} has ${to - from} bytes, which do not fit its shape [${shape}]`);
    }
    if (8 + headerBytes + to > source.size) throw damaged(`is cut short: it ends before the end of ${name}`);
    used = to;
    tensors.set(name, {
      shape,
      async read(first, length, room) {
        if (!width) {
          const message = `${name} in ${source.name} has type ${dtype}. Only F64, F32, F16 and BF16 can be read.`;
          throw new UserError('unsupported-model', message);
        }
        return toFloat32(
          dtype,
          await source.read(8 + headerBytes + from + first * width, length * width, room?.stored),
          room,
        );
      },
    });
  }
  return { metadata: metadata ?? {}, tensors };
}

/** What a file that begins with these bytes probably is instead, as the end of a sentence. */
export function describeImpostor(start: Uint8Array): string {
  const text = new TextDecoder().decode(start).trimStart();
  if (start.length === 0) return ': it is empty';
  if (text.startsWith('<') || text.startsWith('{')) return ': it looks like a saved error page';
  return text.startsWith('version h') ? ': it is a Git LFS pointer, so run `git lfs pull`' : '';
}

export interface TensorToWrite {
  name: string;
  dtype: string;
  shape: readonly number[];
  data: ArrayBufferView;
}

export function floatTensor(
  name: string,
  shape: readonly number[],
  values: Float32Array,
  dtype: 'F32' | 'F16' = 'F32',
): TensorToWrite {
  const data = dtype === 'F32' ? values : new Uint16Array(new Float16Array(values).buffer);
  return { name, dtype, shape, data };
}

/** The pieces of a safetensors file, in order. They share memory with the tensors. */
export function safetensorsParts(
  tensors: readonly TensorToWrite[],
  metadata?: Record<string, string>,
): Uint8Array[] {
  let offset = 0;
  const entries = tensors.map(({ name, dtype, shape, data }) => [
    name,
    { dtype, shape, data_offsets: [offset, (offset += data.byteLength)] },
  ]);
  const json = new TextEncoder().encode(
    JSON.stringify({ __metadata__: metadata, ...Object.fromEntries(entries) }),
  );
  // Padding with spaces aligns the data, for readers that map the file.
  const head = new Uint8Array(8 + Math.ceil(json.length / 8) * 8).fill(' '.charCodeAt(0));
  new DataView(head.buffer).setBigUint64(0, BigInt(head.length - 8), true);
  head.set(json, 8);
  return [head, ...tensors.map(({ data }) => new Uint8Array(data.buffer, data.byteOffset, data.byteLength))];
}
