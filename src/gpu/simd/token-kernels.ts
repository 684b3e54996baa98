/** Kernels that work along one token's values. They run on to a whole vector, in a row's slack. */
import type { Body } from './body.ts';
import { type Code, floats, int, ints, vector, wide } from './instructions.ts';
import { kernel, type Kernel } from './kernel.ts';

/** Adding this to a float below 2²² rounds it, and leaves the integer in the low bits. */
const ROUNDER = 1.5 * 2 ** 23;
/** Arguments of eˣ are clamped here: far enough out to change no sum, and far enough in that no product is subnormal, which is slow. */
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

/** x += update. An item is a token. */
export const add = kernel(['x', 'stride', 'update', 'updateStride', 'width'], (body, token, values) => {
  const x = body.int(int.add(values.x, int.mul(token, values.stride)));
  const update = body.int(int.add(values.update, int.mul(token, values.updateStride)));
  body.count(0, int.mul(values.width, 4), 4 * body.target.lanes, (at) => {
    const sum = floats.add(wide.load(int.add(x, at)), wide.load(int.add(update, at)));
    body.do(wide.store(int.add(x, at), sum));
  });
});

/** The RMS norm. An item is a token. */
export const norm = (width: number, epsilon: number): Kernel<'x' | 'weight' | 'out' | 'stride'> =>
  kernel(['x', 'weight', 'out', 'stride'], (body, token, { x, weight, out, stride }) => {
    const [from, to] = [x, out].map((address) => body.int(int.add(address, int.mul(token, stride))));
    const squares = body.vector(floats.all(0));
    body.count(0, 4 * width, 16, (at) => {
      const value = body.vector(vector.load(int.add(from!, at)));
      squares.set(floats.add(squares, floats.mul(value, value)));
    });
    const mean = floats.div(acrossLanes(body, floats.add, squares), floats.all(width));
    const inverse = body.vector(
      floats.div(floats.all(1), floats.sqrt(floats.add(mean, floats.all(epsilon)))),
    );
    body.count(0, 4 * width, 16, (at) => {
      const value = floats.mul(vector.load(int.add(from!, at)), inverse, vector.load(int.add(weight, at)));
      body.do(vector.store(int.add(to!, at), value));
    });
  });

/** Turns a token's gate, which its up-projection follows, into SiLU(gate) × up. An item is a token. */
export const gate = (width: number): Kernel<'x' | 'stride'> =>
  kernel(['x', 'stride'], (body, token, { x, stride }) => {
    const row = body.int(int.add(x, int.mul(token, stride)));
    body.count(row, int.add(row, 4 * width), 4 * body.target.lanes, (at) => {
      const value = body.vector(wide.load(at));
      const silu = floats.div(value, floats.add(floats.all(1), exp(body, floats.neg(value))));
      body.do(wide.store(at, floats.mul(silu, wide.load(at, 4 * width))));
    });
  });

/** Rounds floats to 16-bit integers that share a scale. */
export interface Rounding {
  scale: Code;
  round(value: Code): Code;
}

/** Integer maxima order magnitudes as floats do, and carry a NaN into the scale. */
export const LEAST_SIZE = floats.all(1e-30);
export const largerSize = (size: Code, value: Code): Code => ints.max(size, floats.abs(value));

/** `sizes` holds each lane's largest magnitude. */
export function roundingFor(body: Body, sizes: Code): Rounding {
  const largest = acrossLanes(body, ints.max, sizes);
  const inverse = body.vector(floats.div(floats.all(32767), largest));
  return {
    scale: ints.first(floats.div(largest, floats.all(32767))),
    round: (value) =>
      ints.sub(floats.add(floats.mul(value, inverse), floats.all(ROUNDER)), floats.all(ROUNDER)),
  };
}
