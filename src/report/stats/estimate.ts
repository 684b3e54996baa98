import { bisectLeft, bisectRight, deviation, mean, variance } from 'd3-array';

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

/** How far one rate lies above another of independent draws, with Newcombe's interval. */
export function rateDifference(a: Rate, b: Rate): Estimate {
  const value = a.value - b.value;
  return {
    value,
    low: value - Math.hypot(a.value - a.low, b.high - b.value),
    high: value + Math.hypot(a.high - a.value, b.value - b.low),
    n: a.n + b.n,
  };
}

/** The mean of scores from 0 to 1, with its normal interval. One score says nothing about the spread. */
export function meanScore(scores: readonly number[]): Estimate | undefined {
  const value = mean(scores);
  if (value === undefined) return undefined;
  const half = (Z95 * (deviation(scores) ?? Infinity)) / Math.sqrt(scores.length);
  return { value, low: Math.max(0, value - half), high: Math.min(1, value + half), n: scores.length };
}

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

/** The two-sided p of an estimate with a normal interval, against 0. */
export function normalP({ value, low, high }: Estimate): number {
  // An interval that was clipped at one end still has its width at the other.
  const z = Math.min(8, (Z95 * Math.abs(value)) / Math.max(value - low, high - value));
  // The mass between −z and z is 2φ(z) · (z + z³/3 + z⁵/15 + …).
  let series = 0;
  for (let term = z, odd = 3; term > 1e-17 * series; term *= z ** 2 / odd, odd += 2) series += term;
  return Math.max(0, 1 - Math.sqrt(2 / Math.PI) * Math.exp(-(z ** 2) / 2) * series);
}

/** The rule of docs/protocol.md, which turns an interval into a verdict. */
export type Verdict = 'supported' | 'not supported' | 'too little data';

/** The least gain that matters: 5 points of a rate, or 0.05 of AUROC. */
export const LEAST_GAIN = 0.05;
/** What none of n questions showed may still hold for 3 ÷ n of all, which the bootstrap can't know. */
const RULE_OF_THREE = 3;
/** With no disagreement in fewer questions, a share of `LEAST_GAIN` is still likely enough. */
export const LEAST_QUESTIONS = Math.round(RULE_OF_THREE / LEAST_GAIN);
const LEVEL = 0.05;

/** A gain that a claim says is above 0. `p` is two-sided, from an exact test, where there is one. */
export type Gain = Estimate & { p?: number };

export const negated = ({ value, low, high, n, p }: Gain): Gain => ({
  value: -value,
  low: -high,
  high: -low,
  n,
  p,
});

export function differsFromZero({ low, high, p = 0 }: Gain): boolean {
  return (low > 0 || high < 0) && p < LEVEL;
}

export function verdictOn(gain: Gain | undefined): Verdict {
  if (!gain) return 'too little data';
  if (differsFromZero(gain)) return gain.low > 0 ? 'supported' : 'not supported';
  return gain.high < LEAST_GAIN && gain.n >= LEAST_QUESTIONS ? 'not supported' : 'too little data';
}

/** For a claim that a gain is above a bound other than 0. */
export function verdictAbove(bound: number, gain: Gain | undefined): Verdict {
  if (!gain || Math.abs(gain.value - bound) <= RULE_OF_THREE / gain.n) return 'too little data';
  return gain.low > bound ? 'supported' : gain.high < bound ? 'not supported' : 'too little data';
}

/** For a claim that needs all of its parts. */
export function jointVerdict(parts: readonly Verdict[]): Verdict {
  if (parts.includes('not supported')) return 'not supported';
  return parts.includes('too little data') ? 'too little data' : 'supported';
}

/** For a claim that needs one of its parts, whose p is then corrected for their number (Bonferroni). */
export function someVerdict(gains: readonly (Gain | undefined)[]): Verdict {
  if (gains.some((gain) => gain && gain.low > 0 && gain.p! * gains.length < LEVEL)) return 'supported';
  return gains.every((gain) => verdictOn(gain) === 'not supported') ? 'not supported' : 'too little data';
}
