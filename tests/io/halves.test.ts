import { f16round, Float16Array } from '@petamoriken/float16';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { HALF_VALUES, halfBits } from '../../src/io/halves.ts';

test("every half has the library's value", () => {
  const library = new Float16Array(Uint16Array.from(HALF_VALUES.keys()).buffer);
  expect(HALF_VALUES.findIndex((value, bits) => !Object.is(value, library[bits]))).toBe(-1);
});

test('rounding is the same as the library’s, at ties too', () => {
  const tie = fc.nat(0x7bfe).map((bits) => (HALF_VALUES[bits] + HALF_VALUES[bits + 1]) / 2);
  const any = fc.oneof(
    tie,
    fc.float({ noNaN: true, noDefaultInfinity: true }),
    fc.float({ min: -7e4, max: 7e4, noNaN: true }),
  );
  fc.assert(
    fc.property(any, (value) => Object.is(HALF_VALUES[halfBits(value)], f16round(value))),
    { seed: 1, numRuns: 5000 },
  );
});
