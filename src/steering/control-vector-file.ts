/** Control vectors as GGUF files, in the format of llama.cpp and repeng. */
import { GGMLQuantizationType } from '@huggingface/gguf';
import { getFloat16 } from '@petamoriken/float16';
import { UserError } from '../core/errors.ts';
import { hashOf } from '../core/hash.ts';
import { formatBytes } from '../core/progress.ts';
import { ggufFile, readGgufHeader, startsAsGguf } from '../io/gguf.ts';
import { describeImpostor } from '../io/safetensors.ts';
import { type ByteSource, bytesSource, checkRange } from '../io/source.ts';
import { bytesOf } from '../models/packing.ts';
import type { ControlVector } from './control-vector.ts';
import { norm } from './vectors.ts';

/** A 405B model's vector has 8 MB. */
export const MAX_VECTOR_BYTES = 32e6;
const MAX_DIRECTIONS = 1024;

type ReadValue = (view: DataView, at: number, littleEndian: boolean) => number;

/** llama.cpp takes only F32, but Python tools write whatever type their arrays had. */
const FLOATS: Partial<Record<GGMLQuantizationType, [bytes: number, read: ReadValue]>> = {
  [GGMLQuantizationType.F16]: [2, getFloat16],
  [GGMLQuantizationType.F32]: [4, (view, at, little) => view.getFloat32(at, little)],
  [GGMLQuantizationType.F64]: [8, (view, at, little) => view.getFloat64(at, little)],
};

function notesOn(directions: Map<number, Float32Array>): string[] {
  const notes: string[] = [];
  if (directions.size > 1)
    notes.push('Only the chosen layer is steered, where llama.cpp steers all at once.');
  if ([...directions.values()].every((direction) => Math.abs(norm(direction) - 1) < 0.01)) {
    notes.push('Its directions have length 1, so α may have to be large: watch ‖α·Δ‖ against ‖h‖.');
  }
  return notes;
}

/** Reads a GGUF control vector. `direction.N` belongs to the output of zero-based block N. */
export async function readControlVector(source: ByteSource): Promise<ControlVector> {
  const { name, size } = source;
  const refuse = (fault: string): UserError => new UserError('bad-input', `${name} ${fault}.`);
  if (size > MAX_VECTOR_BYTES) {
    throw refuse(
      `is no control vector: it has ${formatBytes(size)}, and the limit is ${formatBytes(MAX_VECTOR_BYTES)}`,
    );
  }
  const bytes = await source.read(0, size);
  if (!startsAsGguf(bytes))
    throw refuse(
      `is not a GGUF file${describeImpostor(bytes.subarray(0, 16)) || '. Control vectors from repeng and llama.cpp are'}`,
    );
  const { tensorInfos, tensorDataOffset, littleEndian } = await readGgufHeader(bytesSource(name, bytes));
  const view = new DataView(bytes.buffer, bytes.byteOffset, size);

  // Writers disagree on what `controlvector.layer_count` counts, so only the tensors are read.
  const directions = new Map<number, Float32Array>();
  for (const tensor of tensorInfos) {
    const layer = Number(/^direction\.(\d+)$/.exec(tensor.name)?.[1]);
    if (!(layer < MAX_DIRECTIONS))
      throw refuse('is not a control vector: it has tensors other than direction.N');
    if (directions.has(layer)) throw refuse(`has two directions for layer ${layer}`);
    const lengths = tensor.shape.map(Number).filter((length) => length !== 1);
    if (lengths.length !== 1)
      throw refuse(`has a ${tensor.name} of shape [${tensor.shape.join(', ')}], not a vector`);
    const [width, read] = FLOATS[tensor.dtype] ?? [];
    if (!width || !read) throw refuse(`has a ${tensor.name} that is not F32, F16 or F64. Export it as F32`);
    const [length] = lengths as [number];
    const start = Number(tensorDataOffset + tensor.offset);
    checkRange(source, start, length * width);
    checkRange(source, 0, length * width * (directions.size + 1));
    const direction = Float32Array.from({ length }, (_, at) => read(view, start + at * width, littleEndian));
    if (!direction.every(Number.isFinite)) {
      throw new UserError(
        'non-finite',
        `${name} has NaN or infinite values in ${tensor.name}. Train it again.`,
      );
    }
    directions.set(layer, direction);
  }
  if (directions.size === 0) throw refuse('is not a control vector: it has no direction.N tensors');
  return { name, hash: hashOf(bytes), directions, notes: notesOn(directions) };
}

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
  return ggufFile(
    {
      'general.architecture': 'controlvector',
      'controlvector.model_hint': architecture,
      'controlvector.layer_count': directions.size,
    },
    [...directions].map(([layer, values]) => ({
      name: `direction.${layer}`,
      shape: [values.length],
      type: GGMLQuantizationType.F32,
      data: bytesOf(values),
    })),
  );
}
