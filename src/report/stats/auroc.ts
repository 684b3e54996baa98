import { bisectLeft, bisectRight, mean, variance } from 'd3-array';
import { type Estimate, Z95 } from './estimate.ts';

/** For each value, the share of `others` below it, with ties counted half. */
function placements(values: readonly number[], others: readonly number[]): number[] {
  const sorted = Float64Array.from(others).sort();
  return values.map((value) => (bisectLeft(sorted, value) + bisectRight(sorted, value)) / 2 / sorted.length);
}

/** DeLong's standard error, times `Z95`. A perfect split has none, which in a small sample proves nothing. */
function halfWidth(above: readonly number[], below: readonly number[]): number {
  const spread = (variance(above) ?? Infinity) / above.length + (variance(below) ?? Infinity) / below.length;
  return spread > 0 ? Z95 * Math.sqrt(spread) : Infinity;
}

function estimate(above: readonly number[], below: readonly number[], least: number): Estimate | undefined {
  if (above.length === 0 || below.length === 0) return undefined;
  const [value, half] = [mean(above)!, halfWidth(above, below)];
  const n = above.length + below.length;
  return { value, low: Math.max(least, value - half), high: Math.min(1, value + half), n };
}

/** The chance that a positive scores above a negative, with DeLong's interval. Needs one of each. */
export function auroc(positives: readonly number[], negatives: readonly number[]): Estimate | undefined {
  return estimate(placements(positives, negatives), placements(negatives, positives), 0);
}

type Scores = [positives: readonly number[], negatives: readonly number[]];

/** How far the AUROC of one score lies above that of another on the same cases, with DeLong's interval. */
export function aurocDifference(first: Scores, second: Scores): Estimate | undefined {
  const gaps = (side: 0 | 1): number[] => {
    const [a, b] = [first, second].map((scores) => placements(scores[side], scores[1 - side]!));
    return a!.map((placement, at) => placement - b![at]!);
  };
  return estimate(gaps(0), gaps(1), -1);
}
