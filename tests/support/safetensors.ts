/** Writes any header, true or not. */
export function rawSafetensors(header: unknown, ...data: Uint8Array[]) {
  const json = Buffer.from(JSON.stringify(header));
  return Buffer.concat([new Uint8Array(BigUint64Array.of(BigInt(json.length)).buffer), json, ...data]);
}

export function safetensorsOf(
  tensors: { name: string; dtype: string; shape: readonly number[]; data: ArrayBufferView }[],
) {
  let offset = 0;
  const header = tensors.map(({ name, dtype, shape, data }) => [
    name,
    { dtype, shape, data_offsets: [offset, (offset += data.byteLength)] },
  ]);
  const bytes = tensors.map(({ data }) => new Uint8Array(data.buffer, data.byteOffset, data.byteLength));
  return rawSafetensors(Object.fromEntries(header), ...bytes);
}
