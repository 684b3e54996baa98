/** Reads and writes NumPy's .npy files of floats. */
import { getFloat16 } from '@petamoriken/float16';
import { UserError } from '../core/errors.ts';
import { elementCount } from './safetensors.ts';
import { checkRange } from './source.ts';

const MAGIC = '\x93NUMPY';
/** The magic, two bytes of version, and in version 1 two of length. */
const PREAMBLE = 10;
const ALIGNMENT = 64;

export interface FloatArray {
  shape: readonly number[];
  /** With the last axis varying fastest. */
  values: Float32Array;
}

export type ReadFloat = (view: DataView, at: number, littleEndian: boolean) => number;

/** By their size in bytes. */
export const FLOAT_READERS: Record<number, ReadFloat | undefined> = {
  2: getFloat16,
  4: (view, at, little) => view.getFloat32(at, little),
  8: (view, at, little) => view.getFloat64(at, little),
};

export const startsAsNpy = (bytes: Uint8Array): boolean =>
  String.fromCharCode(...bytes.subarray(0, MAGIC.length)) === MAGIC;

/** Where Fortran's order puts the value that C's has at `index`. */
function fortranIndex(index: number, shape: readonly number[]): number {
  let place = 0;
  for (const size of shape.toReversed())
    [place, index] = [place * size + (index % size), Math.floor(index / size)];
  return place;
}

export function readNpy(name: string, bytes: Uint8Array): FloatArray {
  const file = { name, size: bytes.length };
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  checkRange(file, 0, PREAMBLE + 2);
  const [from, length] =
    bytes[6] === 1 ? [PREAMBLE, view.getUint16(8, true)] : [PREAMBLE + 2, view.getUint32(8, true)];
  checkRange(file, from, length);
  const header = new TextDecoder().decode(bytes.subarray(from, from + length));
  const type = /'descr':\s*(?:'([^']*)'|\[)/.exec(header);
  const order = /'fortran_order':\s*(True|False)/.exec(header)?.[1];
  const sizes = /'shape':\s*\(([\d\s,]*)\)/.exec(header)?.[1];
  if (!startsAsNpy(bytes) || !type || !order || sizes === undefined)
    throw new UserError('damaged-file', `${name} is damaged: its .npy header can't be read.`);

  const [, descr = 'records'] = type;
  if (descr === '|O')
    throw new UserError(
      'bad-input',
      `${name} holds pickled Python objects, such as a dict, and reading a pickle can run code. Save an array of floats, or the dict with numpy.savez.`,
    );
  const width = Number(/^[<>]f(\d)$/.exec(descr)?.[1]);
  const read = FLOAT_READERS[width];
  if (!read)
    throw new UserError(
      'bad-input',
      `${name} holds values of type ${descr}, and not float16, float32 or float64. Convert it with .astype('float32').`,
    );
  const shape = sizes.match(/\d+/g)?.map(Number) ?? [];
  const start = from + length;
  checkRange(file, start, width * elementCount(shape));
  const values = Float32Array.from({ length: elementCount(shape) }, (_, at) =>
    read(view, start + width * (order === 'True' ? fortranIndex(at, shape) : at), descr[0] === '<'),
  );
  return { shape, values };
}

/** The pieces of a float32 matrix's file, in order. */
export function npyParts([rows, columns]: [number, number], values: Float32Array): Uint8Array[] {
  const fields = `{'descr': '<f4', 'fortran_order': False, 'shape': (${rows}, ${columns}), }`;
  const length = Math.ceil((PREAMBLE + fields.length + 1) / ALIGNMENT) * ALIGNMENT - PREAMBLE;
  const head = `${MAGIC}\x01\x00${String.fromCharCode(length, 0)}${fields.padEnd(length - 1)}\n`;
  return [
    Uint8Array.from(head, (character) => character.charCodeAt(0)),
    new Uint8Array(values.buffer, values.byteOffset, values.byteLength),
  ];
}
