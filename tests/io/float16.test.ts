import { f16round, Float16Array } from '@petamoriken/float16';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FLOAT16_VALUES, toFloat16Bits } from '../../src/io/float16.ts';

test("every float16 has the library's value", () => {
  const library = new Float16Array(Uint16Array.from(FLOAT16_VALUES.keys()).buffer);
  expect(FLOAT16_VALUES.findIndex((value, bits) => !Object.is(value, library[bits]))).toBe(-1);
});

test('rounding is the same as the library’s, at ties too', () => {
  const tie = fc.nat(0x7bfe).map((bits) => (FLOAT16_VALUES[bits] + FLOAT16_VALUES[bits + 1]) / 2);
  const any = fc.oneof(
    tie,
    fc.float({ noNaN: true, noDefaultInfinity: true }),
    fc.float({ min: -7e4, max: 7e4, noNaN: true }),
  );
  fc.assert(
    fc.property(any, (value) => Object.is(FLOAT16_VALUES[toFloat16Bits(value)], f16round(value))),
    { seed: 1, numRuns: 5000 },
  );
});
