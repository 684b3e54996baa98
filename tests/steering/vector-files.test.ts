import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { UserError } from '../../src/core/errors.ts';
import { bytesSource } from '../../src/io/source.ts';
import { checkVectorFits, directionAt } from '../../src/steering/control-vector.ts';
import {
  formatOf,
  readControlVector,
  VECTOR_FORMATS,
  vectorFileParts,
} from '../../src/steering/control-vector-file.ts';

const MODEL = { name: 'small', architecture: 'llama', layers: 4, hiddenSize: 8 };
const fixture = (name: string) =>
  readFileSync(new URL(`../fixtures/control-vectors/${name}`, import.meta.url));
const row = (layer: number) => Float32Array.from({ length: 8 }, (_, at) => layer + at / 4);
const TWO = new Map([1, 2].map((layer) => [layer, row(layer)]));

async function read(bytes: Uint8Array) {
  const vector = await readControlVector(bytesSource('v', bytes));
  checkVectorFits(vector, MODEL);
  return vector;
}

it.each([
  ...['rows', 'half', 'big-endian', 'fortran'].map((name) => `${name}.npy`),
  'named.npz',
  ...['rows', 'named', 'numbered', 'module', 'hooks'].map((name) => `${name}.safetensors`),
])('reads the two layers of %s', async (name) => {
  expect((await read(fixture(name))).directions).toEqual(TWO);
});

it('takes a single direction for whichever layer is chosen', async () => {
  const vector = await read(fixture('single.npy'));
  expect([0, 3].map((layer) => directionAt(vector, layer))).toEqual([row(2), row(2)]);
  expect(() => checkVectorFits(vector, { ...MODEL, hiddenSize: 16 })).toThrow('8 values, and small needs 16');
});

it.each([
  ['narrow.npy', '6 values, and small needs 8'],
  ['transposed.npy', 'Transpose it to [4, 8]'],
  ['embeddings.npy', '5 rows, and small has 4 layers. If row 0 is the embeddings'],
  ['nan.npy', 'NaN or infinite values in layer 2'],
  ['integers.npy', 'type <i8'],
  ['cube.npy', 'shape [2, 2, 8]'],
  ['dict.npy', 'pickled Python objects'],
  ['torch.pt', 'is a pickle'],
  ['plain.pkl', 'is a pickle'],
  ['backwards.safetensors', 'names no layer'],
  ['unnamed.safetensors', '"honesty1" names no layer'],
  ['../formats/trigger.safetensors', 'is a trigger'],
])('refuses %s', async (name, message) => {
  await expect(read(fixture(name))).rejects.toThrow(message);
});

it.each(['fortran.npy', 'named.npz', 'named.safetensors'])(
  'refuses %s cut short, and never crashes on a changed byte',
  async (name) => {
    const whole = fixture(name);
    for (let at = 0; at < whole.length; at += 3) {
      await expect(read(whole.subarray(0, at))).rejects.toBeInstanceOf(UserError);
      await read(Uint8Array.from(whole).with(at, 0xff)).catch((error) =>
        expect(error).toBeInstanceOf(UserError),
      );
    }
  },
);

it('writes the bytes that NumPy does, and reads back each format', async () => {
  expect(Buffer.concat(vectorFileParts(TWO, MODEL, 'npy'))).toEqual(fixture('rows.npy'));
  for (const format of VECTOR_FORMATS)
    expect((await read(Buffer.concat(vectorFileParts(TWO, MODEL, format)))).directions).toEqual(TWO);
  expect(['v.NPY', 'v.safetensors', 'v'].map(formatOf)).toEqual(['npy', 'safetensors', 'gguf']);
  expect(() => formatOf('v.pt')).toThrow('not written as .pt');
});
