import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { UserError } from '../../src/core/errors.ts';
import { bytesSource } from '../../src/io/source.ts';
import { readControlVector, writeControlVector } from '../../src/steering/control-vector-file.ts';
import { MAX_VECTOR_BYTES } from '../../src/steering/vector-arrays.ts';

const fixture = (name) => readFileSync(new URL(`../fixtures/control-vectors/${name}.gguf`, import.meta.url));
const read = (bytes) => readControlVector(bytesSource('v.gguf', bytes));

it('reads unit directions in any order, and says that α must make up for their length', async () => {
  const { directions, notes } = await read(fixture('unit'));
  expect([...directions].map(([layer, values]) => [layer, values.indexOf(1)])).toEqual([
    [3, 3],
    [2, 2],
    [1, 1],
  ]);
  expect(notes.join()).toContain('length 1');
});

it("writes the bytes that llama.cpp's own writer does, and refuses layer 0", async () => {
  const { directions } = await read(fixture('unit'));
  expect(Buffer.from(writeControlVector(directions, 'llama'))).toEqual(fixture('unit'));
  expect(() => writeControlVector(new Map([[0, directions.get(1)]]), 'llama')).toThrow('layer 0');
});

it('reads direction.0, other float types and a row matrix', async () => {
  const { directions, notes } = await read(fixture('mixed'));
  expect([0, 1, 2].map((layer) => directions.get(layer)[7])).toEqual([7, 3.5, -7]);
  expect(notes.join()).not.toContain('length 1');
});

it.each([
  ['nan', /NaN or infinite values in direction.1/],
  ['matrix', /not a vector/],
  ['integers', /not F32/],
  ['model', /not a control vector/],
  ['empty', /no direction/],
])('refuses %s.gguf', async (name, message) => {
  await expect(read(fixture(name))).rejects.toThrow(message);
});

it('refuses another format, and a large file without reading it', async () => {
  await expect(read(new TextEncoder().encode('<html>'))).rejects.toThrow(/not a GGUF file/);
  await expect(read(new TextEncoder().encode('version https://git-lfs.example/spec/v1'))).rejects.toThrow(
    /LFS pointer/,
  );
  await expect(readControlVector({ name: 'big', size: MAX_VECTOR_BYTES + 1 })).rejects.toThrow(
    /limit is 32 MB/,
  );
});

it('refuses a file that is cut short, and never crashes on a changed byte', async () => {
  const whole = fixture('unit');
  for (let at = 0; at < whole.length; at += 5) {
    await expect(read(whole.subarray(0, at))).rejects.toBeInstanceOf(UserError);
    const changed = Uint8Array.from(whole).with(at, 0xff);
    await read(changed).catch((error) => expect(error).toBeInstanceOf(UserError));
  }
});
