/** Control vectors as files: GGUF in the format of llama.cpp and repeng, or arrays. */
import { GGMLQuantizationType } from '@huggingface/gguf';
import { UserError } from '../core/errors.ts';
import { hashOf } from '../core/hash.ts';
import { MAX_LAYERS } from '../core/layers.ts';
import type { ModelInfo } from '../core/model-info.ts';
import { formatBytes } from '../core/progress.ts';
import { ggufFile, readGgufHeader, startsAsGguf } from '../io/gguf.ts';
import { FLOAT_READERS, npyParts } from '../io/npy.ts';
import { describeImpostor, floatTensor, safetensorsParts } from '../io/safetensors.ts';
import { type ByteSource, bytesSource, checkRange } from '../io/source.ts';
import { bytesOf } from '../models/packing.ts';
import type { ControlVector } from './control-vector.ts';
import { type Directions, MAX_VECTOR_BYTES, readArrayVector, startsAsArrays } from './vector-arrays.ts';
import { norm } from './vectors.ts';

export const VECTOR_FORMATS = ['gguf', 'safetensors', 'npy'] as const;
export type VectorFormat = (typeof VECTOR_FORMATS)[number];

/** llama.cpp takes only F32, but Python tools write whatever type their arrays had. */
const FLOAT_BYTES: Partial<Record<GGMLQuantizationType, number>> = {
  [GGMLQuantizationType.F16]: 2,
  [GGMLQuantizationType.F32]: 4,
  [GGMLQuantizationType.F64]: 8,
};

/** `direction.N` belongs to the output of zero-based block N. */
async function readGgufVector(name: string, bytes: Uint8Array): Promise<Directions> {
  const source = bytesSource(name, bytes);
  const refuse = (fault: string): UserError => new UserError('bad-input', `${name} ${fault}.`);
  const { tensorInfos, tensorDataOffset, littleEndian } = await readGgufHeader(source);
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

  // Writers disagree on what `controlvector.layer_count` counts, so only the tensors are read.
  const directions = new Map<number, Float32Array>();
  for (const tensor of tensorInfos) {
    const layer = Number(/^direction\.(\d+)$/.exec(tensor.name)?.[1]);
    if (!(layer < MAX_LAYERS)) throw refuse('is not a control vector: it has tensors other than direction.N');
    if (directions.has(layer)) throw refuse(`has two directions for layer ${layer}`);
    const lengths = tensor.shape.map(Number).filter((length) => length !== 1);
    if (lengths.length !== 1)
      throw refuse(`has a ${tensor.name} of shape [${tensor.shape.join(', ')}], not a vector`);
    const width = FLOAT_BYTES[tensor.dtype] ?? 0;
    const read = FLOAT_READERS[width];
    if (!read) throw refuse(`has a ${tensor.name} that is not F32, F16 or F64. Export it as F32`);
    const [length] = lengths as [number];
    const start = Number(tensorDataOffset + tensor.offset);
    checkRange(source, start, length * width);
    checkRange(source, 0, length * width * (directions.size + 1));
    const direction = Float32Array.from({ length }, (_, at) => read(view, start + at * width, littleEndian));
    directions.set(layer, direction);
  }
  if (directions.size === 0) throw refuse('is not a control vector: it has no direction.N tensors');
  return { directions };
}

/** Reads a control vector in the format that its content shows. */
export async function readControlVector(source: ByteSource): Promise<ControlVector> {
  const { name, size } = source;
  if (size > MAX_VECTOR_BYTES) {
    const sizes = `it has ${formatBytes(size)}, and the limit is ${formatBytes(MAX_VECTOR_BYTES)}`;
    throw new UserError('bad-input', `${name} is no control vector: ${sizes}.`);
  }
  const bytes = await source.read(0, size);
  const isWhole = startsAsGguf(bytes);
  if (!isWhole && !startsAsArrays(bytes))
    throw new UserError(
      'bad-input',
      `${name} is not a GGUF file, an .npy or .npz file, or safetensors${describeImpostor(bytes.subarray(0, 16))}.`,
    );
  const found = await (isWhole ? readGgufVector : readArrayVector)(name, bytes);
  const all: [where: string, values: Float32Array][] = found.anyLayer
    ? [['its direction', found.anyLayer]]
    : [...found.directions].map(([layer, values]) => [
        `${isWhole ? 'direction.' : 'layer '}${layer}`,
        values,
      ]);
  const spoiled = all.find(([, values]) => !values.every(Number.isFinite));
  if (spoiled)
    throw new UserError('non-finite', `${name} has NaN or infinite values in ${spoiled[0]}. Make it again.`);
  const notes = [
    found.anyLayer && 'It names no layer, so choose the one that it was made for.',
    all.every(([, values]) => Math.abs(norm(values) - 1) < 0.01) &&
      'Its directions have length 1, so α may have to be large: watch ‖α·Δ‖ against ‖h‖.',
  ].filter((note) => typeof note === 'string');
  return { name, hash: hashOf(bytes), ...found, isWhole, notes };
}

/** By a file's ending. Any other gives GGUF, but for those that promise a format which is never written. */
export function formatOf(file: string): VectorFormat {
  const ending = /\.(\w+)$/.exec(file)?.[1]?.toLowerCase();
  if (ending && ['pt', 'pth', 'pkl', 'npz'].includes(ending))
    throw new UserError(
      'bad-input',
      `A vector is not written as .${ending}. Name a .gguf, .safetensors or .npy file.`,
    );
  return VECTOR_FORMATS.find((format) => format === ending) ?? 'gguf';
}

export function checkExportable(layers: Iterable<number>, format: VectorFormat = 'gguf'): void {
  if (format === 'gguf' && [...layers].includes(0))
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

/** The pieces of a vector's file. An .npy is [layers, width], with zeros for the layers that have no direction. */
export function vectorFileParts(
  directions: ControlVector['directions'],
  model: Pick<ModelInfo, 'name' | 'architecture' | 'layers' | 'hiddenSize'>,
  format: VectorFormat,
): Uint8Array[] {
  const { name, architecture, layers, hiddenSize } = model;
  if (format === 'gguf') return [writeControlVector(directions, architecture)];
  if (format === 'safetensors') {
    const tensors = [...directions].map(([layer, values]) =>
      floatTensor(`layer.${layer}`, [hiddenSize], values),
    );
    return safetensorsParts(tensors, { model: name });
  }
  const matrix = new Float32Array(layers * hiddenSize);
  for (const [layer, values] of directions) matrix.set(values, layer * hiddenSize);
  return npyParts([layers, hiddenSize], matrix);
}
