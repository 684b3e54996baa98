import { normalise, type Prediction, TOP_TOKENS } from '../transformer.ts';
import type { Body } from './body.ts';
import { type Code, floats, int, ints, vector } from './instructions.ts';
import { kernel } from './kernel.ts';
import { allocateRows, type Machine, type Rows } from './machine.ts';
import { acrossLanes, exp, EXP_LIMIT } from './token-kernels.ts';

/** A span is short enough that a sum in f32 loses nothing that matters. */
export const LOGITS_PER_SPAN = 256;

export function largestOfSpan(body: Body, from: Code): Code {
  const byLane = body.vector(vector.load(from));
  body.count(from, int.add(from, 4 * LOGITS_PER_SPAN), 16, (at) =>
    byLane.set(floats.max(byLane, vector.load(at))),
  );
  return acrossLanes(body, floats.max, byLane);
}

/** For a span of logits x: their largest m, Σ eˣ⁻ᵐ and Σ (x − m) eˣ⁻ᵐ, in four floats. An item is a span. */
const logitSums = kernel(['logits', 'out'], (body, span, { logits, out }) => {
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

/** Pads the last span of logits, and adds nothing to its sums. */
const NO_LOGIT = -1e30;

/** Holds logits, and reduces them to predictions. */
export class Head {
  /** The machine must have been opened with this. */
  static kernel = logitSums;
  readonly logits: Rows;
  private readonly spans: number;
  private readonly sums: number;

  constructor(
    private readonly machine: Machine,
    private readonly vocabSize: number,
    rows: number,
  ) {
    this.spans = Math.ceil(vocabSize / LOGITS_PER_SPAN);
    this.logits = allocateRows(machine, rows, this.spans * LOGITS_PER_SPAN);
    this.sums = machine.allocate(16 * this.spans);
  }

  predict(row: number, targetId: number, wantsDistribution: boolean): Prediction {
    const { logits, sums } = this.reduce(row, logitSums);
    const top = this.likeliest(logits, sums);
    const highest = logits[top[0]!]!;
    let [sum, weighted] = [0, 0];
    for (let at = 0; at < sums.length; at += 4) {
      const below = sums[at]! - highest;
      sum += Math.exp(below) * sums[at + 1]!;
      weighted += Math.exp(below) * (sums[at + 2]! + below * sums[at + 1]!);
    }
    const normaliser = highest + Math.log(sum);
    const logpOf = (id: number): number => Math.fround(logits[id]! - normaliser);
    return {
      top: top.map((id) => ({ id, logp: logpOf(id) })),
      entropy: Math.max(0, Math.fround(Math.log(sum) - weighted / sum)),
      logp: logpOf(targetId),
      distribution: wantsDistribution ? normalise(logits.subarray(0, this.vocabSize), normaliser) : undefined,
    };
  }

  protected reduce(row: number, kernel: typeof logitSums): Record<'logits' | 'sums', Float32Array> {
    const { machine, spans } = this;
    const address = this.logits.address + row * this.logits.stride;
    const logits = machine.floatsAt(address, spans * LOGITS_PER_SPAN).fill(NO_LOGIT, this.vocabSize);
    machine.run(kernel, spans, { logits: address, out: this.sums });
    return { logits, sums: machine.floatsAt(this.sums, 4 * spans) };
  }

  /** Of equal logits the lower id comes first. Spans whose largest is too small are not read. */
  private likeliest(logits: Float32Array, sums: Float32Array): number[] {
    const top = [0];
    let least = -Infinity;
    for (let span = 0; span < this.spans; span++) {
      if (sums[4 * span]! <= least) continue;
      for (let id = Math.max(1, span * LOGITS_PER_SPAN); id < (span + 1) * LOGITS_PER_SPAN; id++) {
        if (!(logits[id]! > least)) continue;
        top.splice(top.findLastIndex((other) => logits[other]! >= logits[id]!) + 1, 0, id);
        if (top.length >= TOP_TOKENS) least = logits[top[(top.length = TOP_TOKENS) - 1]!]!;
      }
    }
    return top;
  }
}
