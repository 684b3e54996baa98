/** The choice of each next token. */
import type { Token } from '../../core/engine.ts';
import type { Random } from '../../core/random.ts';
import type { Prediction } from '../transformer.ts';

export type ChooseToken = (prediction: Prediction) => Token;

// Subtracting from 0 avoids −0, which JSON does not keep.
export const greedy: ChooseToken = ({ top, entropy }) => ({
  id: top[0]!.id,
  surprisal: 0 - top[0]!.logp,
  entropy,
  top,
});

/** A whole vocabulary of tokens this many nats below the likeliest weighs less than f32 can tell. */
const NEGLIGIBLE = 30;

/** The tokens that may be drawn, in the order of their ids. Its arrays serve one draw after another. */
class Candidates {
  private ids = new Int32Array();
  private weights = new Float32Array();
  private sorted = new Float32Array();
  private count = 0;
  private total = 0;

  weigh(distribution: Float32Array, highest: number, temperature: number): void {
    const { length } = distribution;
    if (this.ids.length < length) {
      this.ids = new Int32Array(length);
      this.weights = new Float32Array(length);
      this.sorted = new Float32Array(length);
    }
    const { ids, weights } = this;
    const lowest = highest - NEGLIGIBLE * temperature;
    let count = 0;
    let total = 0;
    for (let id = 0; id < length; id++) {
      if (distribution[id]! < lowest) continue;
      ids[count] = id;
      weights[count] = Math.exp((distribution[id]! - highest) / temperature);
      total += weights[count++]!;
    }
    this.count = count;
    this.total = total;
  }

  /** Keeps the fewest likeliest tokens that together hold `topP` of the weight, and any that tie with the last. */
  keepNucleus(topP: number): void {
    const wanted = topP * this.total;
    // Tokens below this weight hold less than 1 − topP together, so only the few others need sorting.
    this.keepFrom(Math.min(1, (this.total - wanted) / this.count));
    const sorted = this.sorted.subarray(0, this.count);
    sorted.set(this.weights.subarray(0, this.count));
    sorted.sort();
    let last = this.count - 1;
    for (let held = sorted[last]!; held < wanted && last > 0;) held += sorted[--last]!;
    this.keepFrom(sorted[last]!);
  }

  /** The token at `share` of the total weight. Undefined where rounding leaves none. */
  at(share: number): number | undefined {
    const { ids, weights, count } = this;
    let rest = share * this.total;
    for (let index = 0; index < count; index++) if ((rest -= weights[index]!) < 0) return ids[index];
    return undefined;
  }

  private keepFrom(least: number): void {
    const { ids, weights, count } = this;
    let kept = 0;
    let total = 0;
    for (let index = 0; index < count; index++) {
      if (weights[index]! < least) continue;
      ids[kept] = ids[index]!;
      total += weights[kept++] = weights[index]!;
    }
    this.count = kept;
    this.total = total;
  }
}

const candidates = new Candidates();

/** The temperature, then top-p, shape the choice. The surprisal is still that of the model's own distribution. */
export function sampler(temperature: number, topP: number, random: Random): ChooseToken {
  return ({ top, entropy, distribution }) => {
    candidates.weigh(distribution!, top[0]!.logp, temperature);
    if (topP < 1) candidates.keepNucleus(topP);
    const id = candidates.at(random()) ?? top[0]!.id;
    return { id, surprisal: 0 - distribution![id]!, entropy, top };
  };
}
