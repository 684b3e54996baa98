/** Control vectors as Python saves arrays: .npy, .npz and safetensors. Such a file has no fixed layout. */
import { sum } from 'd3-array';
import { messageOf, UserError } from '../core/errors.ts';
import { MAX_LAYERS } from '../core/layers.ts';
import { quoted } from '../core/values.ts';
import { type FloatArray, readNpy, startsAsNpy } from '../io/npy.ts';
import { elementCount, openSafetensors, startsAsSafetensors } from '../io/safetensors.ts';
import { bytesSource } from '../io/source.ts';
import { BlobReader, Uint8ArrayWriter, ZipReader } from '../io/zip.ts';
import type { ControlVector } from './control-vector.ts';
import { CARD_KEY } from './trigger/card.ts';
import { rowsOf } from './vectors.ts';

/** A 405B model's vector has 8 MB. */
export const MAX_VECTOR_BYTES = 32e6;

export type Directions = Pick<ControlVector, 'directions' | 'anyLayer' | 'rows'>;
type Arrays = Map<string, FloatArray>;

const startsAsZip = (bytes: Uint8Array): boolean =>
  String.fromCharCode(...bytes.subarray(0, 4)) === 'PK\x03\x04';
/** Protocols 2 to 5. A safetensors header's length can begin with the same two bytes. */
const startsAsPickle = (bytes: Uint8Array): boolean =>
  bytes[0] === 0x80 && bytes[1]! >= 2 && bytes[1]! <= 5 && !startsAsSafetensors(bytes);

/** Whether a file that begins so is read as arrays, or refused as a pickle of them. */
export const startsAsArrays = (bytes: Uint8Array): boolean =>
  startsAsNpy(bytes) ||
  startsAsSafetensors(bytes) ||
  startsAsPickle(bytes) ||
  // The first entry's name follows a header of 30 bytes.
  (startsAsZip(bytes) && /^[ -~]*(\.npy|data\.pkl)/.test(String.fromCharCode(...bytes.subarray(30, 300))));

const pickleRefusal = (name: string): UserError =>
  new UserError(
    'bad-input',
    `${name} is a pickle, as torch.save writes, and reading a pickle can run code. ` +
      'In Python, save it again with numpy.save("vector.npy", tensor.float().numpy()), or as safetensors.',
  );

async function zippedArrays(name: string, bytes: Uint8Array): Promise<Arrays> {
  const damaged = (error: unknown): never => {
    throw new UserError('damaged-file', `${name} is a damaged zip archive (${messageOf(error)}).`);
  };
  const zip = new ZipReader(new BlobReader(new Blob([bytes as Uint8Array<ArrayBuffer>])));
  const entries = await zip.getEntries().catch(damaged);
  if (entries.some(({ filename }) => filename.endsWith('.pkl'))) throw pickleRefusal(name);
  if (sum(entries, (entry) => entry.uncompressedSize) > MAX_VECTOR_BYTES)
    throw new UserError(
      'bad-input',
      `${name} is no control vector: it unpacks to more than ${MAX_VECTOR_BYTES / 1e6} MB.`,
    );
  const arrays: Arrays = new Map();
  for (const entry of entries) {
    if (entry.directory) continue;
    const content = await entry.getData(new Uint8ArrayWriter(), { checkSignature: true }).catch(damaged);
    arrays.set(entry.filename.replace(/\.npy$/, ''), readNpy(`${entry.filename} in ${name}`, content));
  }
  return arrays;
}

async function arraysIn(name: string, bytes: Uint8Array): Promise<Arrays> {
  if (startsAsNpy(bytes)) return new Map([['', readNpy(name, bytes)]]);
  if (startsAsPickle(bytes)) throw pickleRefusal(name);
  if (!startsAsSafetensors(bytes)) return zippedArrays(name, bytes);
  const { metadata, tensors } = await openSafetensors(bytesSource(name, bytes));
  if (CARD_KEY in metadata) throw new UserError('bad-input', `${name} is a trigger, and no control vector.`);
  const arrays: Arrays = new Map();
  for (const [key, { shape, read }] of tensors)
    arrays.set(key, { shape, values: await read(0, elementCount(shape)) });
  return arrays;
}

/** The block whose output a tensor is for: "12", "layer.12", "model.layers.12", "blocks.13.hook_resid_pre". */
function layerIn(key: string): number | undefined {
  const digits = /(?:^|(?:layer|block|direction)s?[._/ -]?|^l|(?:^|\.)h\.)(\d+)(?![a-z\d])/i.exec(key)?.[1];
  return digits === undefined ? undefined : Number(digits) - Number(key.includes('resid_pre'));
}

export async function readArrayVector(name: string, bytes: Uint8Array): Promise<Directions> {
  const refuse = (fault: string): UserError => new UserError('bad-input', `${name} ${fault}.`);
  const arrays = await arraysIn(name, bytes);
  const directions = new Map<number, Float32Array>();
  for (const [key, { shape, values }] of arrays) {
    const [layer, sizes] = [layerIn(key), shape.filter((size) => size !== 1)];
    const what = `${key ? quoted(key) : 'an array'} of shape [${shape.join(', ')}]`;
    if (layer === undefined && arrays.size > 1)
      throw refuse(
        `has several tensors, and ${quoted(key)} names no layer. Name each as in layer.12, counting from 0`,
      );
    if (values.length < 2 || sizes.length > (layer === undefined ? 2 : 1))
      throw refuse(
        `has ${what}, which is ${layer === undefined ? 'neither [width] nor [layers, width]' : 'not a vector'}`,
      );
    if (layer === undefined && sizes.length === 1) return { directions, anyLayer: values };
    if (layer === undefined) {
      if (sizes[0]! > MAX_LAYERS)
        throw refuse(`has ${what}, with more rows than a model has layers. It must be [layers, width]`);
      // A row of zeros is how a matrix leaves a layer out.
      const rows = [...rowsOf(values, sizes[1]!).entries()].filter(([, row]) =>
        row.some((value) => value !== 0),
      );
      if (rows.length === 0) throw refuse('has only zeros');
      return { directions: new Map(rows), rows: sizes[0] };
    }
    if (layer < 0 || layer >= MAX_LAYERS) throw refuse(`has ${quoted(key)}, which is the output of no layer`);
    if (directions.has(layer)) throw refuse(`has two directions for layer ${layer}`);
    directions.set(layer, values);
  }
  if (directions.size === 0) throw refuse('is not a control vector: it has no tensors');
  return { directions };
}
