/** The GGUF container: reading a header, and writing a file. */
import { gguf, type GGUFParseOutput, GGUFValueType } from '@huggingface/gguf';
import { concatBytes } from '@noble/hashes/utils.js';
import { messageOf, UserError } from '../core/errors.ts';
import { describeImpostor } from './safetensors.ts';
import { type ByteSource, checkRange } from './source.ts';

export const startsAsGguf = (bytes: Uint8Array): boolean =>
  new TextDecoder().decode(bytes.subarray(0, 4)) === 'GGUF';

/** Reads the header alone. The parser refuses one of over 50 MB. */
export async function readGgufHeader(source: ByteSource): Promise<GGUFParseOutput> {
  const start = await source.read(0, Math.min(source.size, 16));
  if (!startsAsGguf(start)) {
    throw new UserError('damaged-file', `${source.name} is not a GGUF file${describeImpostor(start)}.`);
  }
  // The parser reads only through `fetch`, a chunk ahead, and takes what lies past the end for zeros.
  const fromSource: typeof fetch = async (_url, init) => {
    const [from, to] = new Headers(init?.headers).get('range')!.match(/\d+/g)!.map(Number) as [
      number,
      number,
    ];
    if (from >= source.size + (to - from)) throw new Error('its header runs past its end');
    const first = Math.min(from, source.size);
    return new Response(await source.read(first, Math.min(to + 1, source.size) - first));
  };
  let header: GGUFParseOutput;
  try {
    header = await gguf('https://memory.invalid/', { fetch: fromSource });
  } catch (error) {
    throw new UserError('damaged-file', `${source.name} is damaged (${messageOf(error)}).`);
  }
  checkRange(source, 0, header.tensorInfoByteRange[1]);
  return header;
}

const VERSION = 3;
const ALIGNMENT = 32;

/** A bare number is an unsigned integer. */
export type GgufValue = string | boolean | number | { float: number } | string[] | Int32Array | Float32Array;

interface TensorInfo {
  name: string;
  /** In GGML's order, where the length of a row comes first. */
  shape: number[];
  /** A `GGMLQuantizationType`. */
  type: number;
  bytes: number;
}

export interface GgufTensor extends TensorInfo {
  data(): Iterable<Uint8Array> | AsyncIterable<Uint8Array>;
}

const u32 = (value: number): Uint8Array => new Uint8Array(Uint32Array.of(value).buffer);
const u64 = (value: number): Uint8Array => new Uint8Array(BigUint64Array.of(BigInt(value)).buffer);
const padding = (bytes: number): Uint8Array => new Uint8Array((ALIGNMENT - (bytes % ALIGNMENT)) % ALIGNMENT);

function text(value: string): Uint8Array {
  const bytes = new TextEncoder().encode(value);
  return concatBytes(u64(bytes.length), bytes);
}

function typed(value: GgufValue): Uint8Array[] {
  const { STRING, BOOL, UINT32, FLOAT32, ARRAY, INT32 } = GGUFValueType;
  if (typeof value === 'string') return [u32(STRING), text(value)];
  if (typeof value === 'boolean') return [u32(BOOL), Uint8Array.of(Number(value))];
  if (typeof value === 'number') return [u32(UINT32), u32(value)];
  if (Array.isArray(value)) return [u32(ARRAY), u32(STRING), u64(value.length), ...value.map(text)];
  if (ArrayBuffer.isView(value)) {
    const type = value instanceof Int32Array ? INT32 : FLOAT32;
    return [u32(ARRAY), u32(type), u64(value.length), new Uint8Array(value.slice().buffer)];
  }
  return [u32(FLOAT32), new Uint8Array(Float32Array.of(value.float).buffer)];
}

function headerOf(metadata: Record<string, GgufValue>, tensors: TensorInfo[]): Uint8Array {
  const entries = Object.entries(metadata);
  let offset = 0;
  const pieces = [
    [new TextEncoder().encode('GGUF'), u32(VERSION), u64(tensors.length), u64(entries.length)],
    ...entries.map(([key, value]) => [text(key)].concat(typed(value))),
    ...tensors.map(({ name, shape, type, bytes }) => {
      const at = offset;
      offset += bytes + padding(bytes).length;
      return [text(name), u32(shape.length), ...shape.map(u64), u32(type), u64(at)];
    }),
  ].flat();
  const length = pieces.reduce((sum, piece) => sum + piece.length, 0);
  const header = new Uint8Array(length + padding(length).length);
  pieces.reduce((at, piece) => (header.set(piece, at), at + piece.length), 0);
  return header;
}

/** A small GGUF file, whole. */
export function ggufFile(
  metadata: Record<string, GgufValue>,
  tensors: (Omit<TensorInfo, 'bytes'> & { data: Uint8Array })[],
): Uint8Array {
  const header = headerOf(
    metadata,
    tensors.map((tensor) => ({ ...tensor, bytes: tensor.data.length })),
  );
  return concatBytes(header, ...tensors.flatMap(({ data }) => [data, padding(data.length)]));
}

/** The bytes of a GGUF file. Tensors are asked for their data one at a time. */
export async function* ggufBytes(
  metadata: Record<string, GgufValue>,
  tensors: GgufTensor[],
): AsyncIterable<Uint8Array> {
  yield headerOf(metadata, tensors);
  for (const tensor of tensors) {
    yield* tensor.data();
    yield padding(tensor.bytes);
  }
}
