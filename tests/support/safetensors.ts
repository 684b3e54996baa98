import { safetensorsParts, type TensorToWrite } from '../../src/io/safetensors.ts';

/** Writes any header, true or not. */
export function rawSafetensors(header: unknown, ...data: Uint8Array[]) {
  const json = Buffer.from(JSON.stringify(header));
  return Buffer.concat([new Uint8Array(BigUint64Array.of(BigInt(json.length)).buffer), json, ...data]);
}

export function safetensorsOf(tensors: TensorToWrite[], metadata?: Record<string, string>) {
  return Buffer.concat(safetensorsParts(tensors, metadata));
}
