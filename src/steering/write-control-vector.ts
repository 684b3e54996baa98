import { GGMLQuantizationType, GGUFValueType } from '@huggingface/gguf';
import { UserError } from '../core/errors.ts';
import type { ControlVector } from './control-vector.ts';

const GGUF_VERSION = 3;
const ALIGNMENT = 32;

const aligned = (size: number): number => Math.ceil(size / ALIGNMENT) * ALIGNMENT;
const bytesOf = ({ buffer }: ArrayBufferView): number[] => [...new Uint8Array(buffer)];
const u32 = (value: number): number[] => bytesOf(Uint32Array.of(value));
const u64 = (value: number): number[] => bytesOf(BigUint64Array.of(BigInt(value)));
const utf8 = (text: string): number[] => [...new TextEncoder().encode(text)];
const string = (text: string): number[] => [...u64(utf8(text).length), ...utf8(text)];

export function checkExportable(layers: Iterable<number>): void {
  if ([...layers].includes(0))
    throw new UserError('bad-input', 'llama.cpp rejects a control vector for layer 0. Choose a later layer.');
}

/** A GGUF control vector, as llama.cpp and repeng write it. `architecture` is the model's: "llama". */
export function writeControlVector(
  directions: ControlVector['directions'],
  architecture: string,
): Uint8Array {
  checkExportable(directions.keys());
  const fields = [
    [string('general.architecture'), u32(GGUFValueType.STRING), string('controlvector')],
    [string('controlvector.model_hint'), u32(GGUFValueType.STRING), string(architecture)],
    [string('controlvector.layer_count'), u32(GGUFValueType.UINT32), u32(directions.size)],
  ];
  let dataBytes = 0;
  const tensors = [...directions].map(([layer, values]) => {
    const offset = dataBytes;
    dataBytes += aligned(values.byteLength);
    const shape = [u32(1), u64(values.length)];
    return {
      values,
      offset,
      info: [string(`direction.${layer}`), ...shape, u32(GGMLQuantizationType.F32), u64(offset)],
    };
  });
  const counts = [utf8('GGUF'), u32(GGUF_VERSION), u64(tensors.length), u64(fields.length)];
  const header = [counts, ...fields, ...tensors.map(({ info }) => info)].flat(2);

  const file = new Uint8Array(aligned(header.length) + dataBytes);
  file.set(header);
  for (const { values, offset } of tensors)
    new Float32Array(file.buffer, aligned(header.length) + offset).set(values);
  return file;
}
