import { barePrediction, type Prediction, TOP_TOKENS } from '../transformer.ts';
import type { Machine } from './machine.ts';
import { allocateRows, type Rows } from './rows.ts';
import { largestLogits, LOGITS_PER_SPAN, logitSums } from './token-kernels.ts';

/** Fills the last span, where it adds nothing. */
const NO_LOGIT = -1e30;

/** Holds logits, and reduces them to predictions. */
export class Head {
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

  /** The likeliest token and nothing else. */
  bare(row: number): Prediction {
    const { logits, sums } = this.reduce(row, largestLogits);
    let best = 0;
    for (let span = 1; span < this.spans; span++) if (sums[4 * span]! > sums[4 * best]!) best = span;
    return barePrediction(logits.indexOf(sums[4 * best]!, best * LOGITS_PER_SPAN));
  }

  predict(row: number, askedId: number, wantsDistribution: boolean): Prediction {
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
      logp: logpOf(askedId),
      distribution: wantsDistribution
        ? logits.slice(0, this.vocabSize).map((logit) => logit - normaliser)
        : undefined,
    };
  }

  private reduce(row: number, kernel: typeof logitSums): Record<'logits' | 'sums', Float32Array> {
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
