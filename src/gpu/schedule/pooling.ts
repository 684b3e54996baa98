import type { Pooled } from '../../core/engine.ts';

/** Pools one layer's output as its tokens come, so that only their norms are kept. */
export class Pooling {
  private readonly sum: Float64Array;
  private readonly last: Float32Array;
  private readonly norms: number[] = [];

  constructor(hiddenSize: number) {
    this.sum = new Float64Array(hiddenSize);
    this.last = new Float32Array(hiddenSize);
  }

  add(hidden: Float32Array): void {
    let squares = 0;
    for (let i = 0; i < hidden.length; i++) {
      this.sum[i]! += hidden[i]!;
      squares += hidden[i]! ** 2;
    }
    this.last.set(hidden);
    this.norms.push(Math.sqrt(squares));
  }

  result(): Pooled {
    const norms = this.norms.toSorted((a, b) => a - b);
    const count = norms.length;
    return {
      mean: Float32Array.from(this.sum, (sum) => sum / count),
      last: this.last,
      medianNorm: (norms[(count - 1) >> 1]! + norms[count >> 1]!) / 2,
    };
  }
}
