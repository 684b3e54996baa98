import { bisectLeft, bisectRight, mean, variance } from 'd3-array';
import { type Estimate, Z95 } from './estimate.ts';

/** For each value, the share of `others` below it, with ties counted half. */
function placements(values: readonly number[], others: readonly number[]): number[] {
  const sorted = Float64Array.from(others).sort();
  return values.map((value) => (bisectLeft(sorted, value) + bisectRight(sorted, value)) / 2 / sorted.length);
}

/** The chance that a positive scores above a negative, with DeLong's interval. Needs one of each. */
export function auroc(positives: readonly number[], negatives: readonly number[]): Estimate | undefined {
  if (positives.length === 0 || negatives.length === 0) return undefined;
  const above = placements(positives, negatives);
  const below = placements(negatives, positives);
  const value = mean(above)!;
  const spread = (variance(above) ?? Infinity) / above.length + (variance(below) ?? Infinity) / below.length;
  // A perfect split has no variance, which in a small sample is no proof of certainty.
  const half = spread > 0 ? Z95 * Math.sqrt(spread) : Infinity;
  return {
    value,
    low: Math.max(0, value - half),
    high: Math.min(1, value + half),
    n: above.length + below.length,
  };
}
