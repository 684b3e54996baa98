import type { Body } from './assembler.ts';
import { type Code, floats, ints, vector } from './instructions.ts';

/** Adding this to a float below 2²² rounds it, and leaves the integer in the low bits. */
export const ROUNDER = 1.5 * 2 ** 23;
/** Far enough out to change no sum, and far enough in that no product is subnormal, which is slow. */
export const EXP_LIMIT = 60;

/** Combines a vector's four lanes, and gives the result in each of them. */
export function acrossLanes(body: Body, combine: (a: Code, b: Code) => Code, value: Code): Code {
  const result = body.vector(value);
  result.set(combine(result, vector.reorder(result, [2, 3, 0, 1])));
  result.set(combine(result, vector.reorder(result, [1, 0, 3, 2])));
  return result;
}

/** eˣ for x within ±`EXP_LIMIT`, to a few units in the last place: 2ⁿ times the Taylor series of the rest. */
export function exp(body: Body, value: Code): Code {
  const x = body.vector(floats.min(floats.max(value, floats.all(-EXP_LIMIT)), floats.all(EXP_LIMIT)));
  const rounded = body.vector(floats.add(floats.mul(x, floats.all(Math.LOG2E)), floats.all(ROUNDER)));
  const n = body.vector(floats.sub(rounded, floats.all(ROUNDER)));
  // The first part of ln 2 has few bits, so that its product is exact.
  const ln2 = [355 / 512, Math.LN2 - 355 / 512].map((part) => floats.mul(n, floats.all(part)));
  const rest = body.vector(floats.sub(x, ...ln2));
  const series = [120, 24, 6, 2, 1, 1].reduce(
    (sum, factorial) => floats.add(floats.mul(sum, rest), floats.all(1 / factorial)),
    floats.all(1 / 720),
  );
  return body.vector(floats.mul(series, ints.add(ints.shiftLeft(rounded, 23), floats.all(1))));
}
