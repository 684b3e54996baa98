import { Float16Array } from '@petamoriken/float16';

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

/** The same pieces, as `Store.write` takes them. */
export async function* safetensorsStream(
  ...content: Parameters<typeof safetensorsParts>
): AsyncGenerator<Uint8Array> {
  yield* safetensorsParts(...content);
}
