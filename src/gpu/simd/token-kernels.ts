/** Kernels that work along one token's values. They run on to a multiple of 4 values, in a row's slack. */
import type { Body } from './assembler.ts';
import { type Code, floats, int, ints, vector } from './instructions.ts';
import { type Kernel, kernel } from './kernel.ts';
import { acrossLanes, exp, EXP_LIMIT } from './math.ts';

/** x += update. An item is a token. */
export const add = kernel(['x', 'stride', 'update', 'updateStride', 'width'], (body, token, values) => {
  const x = body.int(int.add(values.x, int.mul(token, values.stride)));
  const update = body.int(int.add(values.update, int.mul(token, values.updateStride)));
  body.count(0, int.mul(values.width, 4), 16, (at) => {
    const sum = floats.add(vector.load(int.add(x, at)), vector.load(int.add(update, at)));
    body.do(vector.store(int.add(x, at), sum));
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
    body.count(row, int.add(row, 4 * width), 16, (at) => {
      const value = body.vector(vector.load(at));
      const silu = floats.div(value, floats.add(floats.all(1), exp(body, floats.neg(value))));
      body.do(vector.store(at, floats.mul(silu, vector.load(at, 4 * width))));
    });
  });

/** Few enough that a sum in f32 loses nothing that matters. */
export const LOGITS_PER_SPAN = 256;

function largestOfSpan(body: Body, from: Code): Code {
  const byLane = body.vector(vector.load(from));
  body.count(from, int.add(from, 4 * LOGITS_PER_SPAN), 16, (at) =>
    byLane.set(floats.max(byLane, vector.load(at))),
  );
  return acrossLanes(body, floats.max, byLane);
}

/** The first of `logitSums`'s floats alone. */
export const largestLogits = kernel(['logits', 'out'], (body, span, { logits, out }) => {
  const largest = largestOfSpan(body, body.int(int.add(logits, int.mul(span, 4 * LOGITS_PER_SPAN))));
  body.do(int.store(int.add(out, int.mul(span, 16)), ints.first(largest)));
});

/** For a span of logits x: their largest m, Σ eˣ⁻ᵐ and Σ (x − m) eˣ⁻ᵐ, in four floats. An item is a span. */
export const logitSums = kernel(['logits', 'out'], (body, span, { logits, out }) => {
  const from = body.int(int.add(logits, int.mul(span, 4 * LOGITS_PER_SPAN)));
  const end = int.add(from, 4 * LOGITS_PER_SPAN);
  const largest = largestOfSpan(body, from);
  const [sum, weighted] = [body.vector(floats.all(0)), body.vector(floats.all(0))];
  body.count(from, end, 16, (at) => {
    const below = body.vector(floats.max(floats.sub(vector.load(at), largest), floats.all(-EXP_LIMIT)));
    const power = exp(body, below);
    sum.set(floats.add(sum, power));
    weighted.set(floats.add(weighted, floats.mul(power, below)));
  });
  [largest, acrossLanes(body, floats.add, sum), acrossLanes(body, floats.add, weighted)].forEach((value, i) =>
    body.do(int.store(int.add(out, int.mul(span, 16)), ints.first(value), 4 * i)),
  );
});
