import { mean, quantile, range, sum } from 'd3-array';
import { seededRandom } from '../../core/random.ts';
import { central95, logChooser, sumOfDraws } from './discrete.ts';
import type { Estimate } from './estimate.ts';

const RESAMPLES = 2000;

/** The two-sided exact McNemar test, from the two kinds of question on which methods disagree. */
export function mcnemar(ups: number, downs: number): number {
  const n = ups + downs;
  const choose = logChooser(n);
  const tail = sum(range(Math.min(ups, downs) + 1), (k) => Math.exp(choose(n, k) - n * Math.LN2));
  return Math.min(1, 2 * tail);
}

/** How many differences are above and below zero. */
export function signCounts(differences: readonly number[]): { n: number; ups: number; downs: number } {
  const ups = sum(differences, (difference) => Number(difference > 0));
  const downs = sum(differences, (difference) => Number(difference < 0));
  return { n: differences.length, ups, downs };
}

/**
 * The mean of per-question differences, with the percentile interval of the paired bootstrap. For
 * right and wrong answers the bootstrap's distribution is computed exactly; other scores are resampled.
 */
export function pairedBootstrap(differences: readonly number[]): Estimate | undefined {
  const n = differences.length;
  if (n === 0) return undefined;
  const value = mean(differences)!;
  if (differences.every((difference) => difference === 0 || Math.abs(difference) === 1)) {
    const [low, high] = central95(sumOfDraws(signCounts(differences), n, 'with'));
    return { value, low: low / n, high: high / n, n };
  }
  const random = seededRandom('bootstrap');
  const means = range(RESAMPLES).map(() => {
    let total = 0;
    for (let draw = 0; draw < n; draw++) total += differences[Math.floor(random() * n)]!;
    return total / n;
  });
  return { value, low: quantile(means, 0.025)!, high: quantile(means, 0.975)!, n };
}

/**
 * Each question gains −1, 0 or +1 from deliberating. Gives the 95% range of the total gain of `fired`
 * questions picked at random, and the chance that it reaches `observed`.
 */
export function randomFiring(
  gains: readonly number[],
  fired: number,
  observed: number,
): { low: number; high: number; p: number } {
  const distribution = sumOfDraws(signCounts(gains), fired, 'without');
  const [low, high] = central95(distribution);
  const p = sum(distribution.mass, (mass, index) => (distribution.from + index >= observed ? mass : 0));
  return { low, high, p: Math.min(1, p) };
}

/**
 * How far firing on the `fired` questions lifts accuracy above firing on as many at random. That is the
 * covariance of firing and gain, so its terms are bootstrapped. `p` is exact and two-sided.
 */
export function gainOverRandom(
  gains: readonly number[],
  fired: readonly boolean[],
): (Estimate & { p: number }) | undefined {
  const count = sum(fired, Number);
  if (count === 0 || count === gains.length) return undefined;
  const [rate, meanGain] = [count / gains.length, mean(gains)!];
  const terms = gains.map((gain, at) => (Number(fired[at]) - rate) * (gain - meanGain));
  const observed = sum(gains, (gain, at) => gain * Number(fired[at]));
  const above = randomFiring(gains, count, observed).p;
  const below = 1 - randomFiring(gains, count, observed + 1).p;
  return { ...pairedBootstrap(terms)!, p: Math.min(1, 2 * Math.max(0, Math.min(above, below))) };
}
