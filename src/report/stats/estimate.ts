import { deviation, mean } from 'd3-array';

/** The 97.5% point of the standard normal distribution. */
export const Z95 = 1.959963984540054;

/** A figure with its 95% interval, from `n` questions. */
export interface Estimate {
  value: number;
  low: number;
  high: number;
  n: number;
}

export interface Rate extends Estimate {
  count: number;
}

/** A share with its Wilson interval. Absent where there is nothing to divide by. */
export function wilson(count: number, n: number): Rate | undefined {
  if (n === 0) return undefined;
  const z2 = Z95 ** 2;
  const centre = (count + z2 / 2) / (n + z2);
  const half = (Z95 * Math.sqrt((count * (n - count)) / n + z2 / 4)) / (n + z2);
  return {
    value: count / n,
    low: count === 0 ? 0 : centre - half,
    high: count === n ? 1 : centre + half,
    n,
    count,
  };
}

/** The mean of scores from 0 to 1, with its normal interval. One score says nothing about the spread. */
export function meanScore(scores: readonly number[]): Estimate | undefined {
  const value = mean(scores);
  if (value === undefined) return undefined;
  const half = (Z95 * (deviation(scores) ?? Infinity)) / Math.sqrt(scores.length);
  return { value, low: Math.max(0, value - half), high: Math.min(1, value + half), n: scores.length };
}
