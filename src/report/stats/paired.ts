/** Exact distributions of sums of −1, 0 and +1, which is what a question adds to a difference in accuracy. */
import { cumsum, mean, quantile, range, sum } from 'd3-array';
import { seededRandom } from '../../core/random.ts';
import type { Estimate } from './estimate.ts';

/** Probabilities this many standard deviations from the mean are below 10⁻¹⁴. */
const REACH = 8;
const NEGLIGIBLE = 1e-16;

/** `mass[i]` is the probability of `from + i`. */
export interface Distribution {
  from: number;
  mass: ArrayLike<number> & Iterable<number>;
}

export type LogChoose = (n: number, k: number) => number;

const logFactorial = [0];

/** ln (n choose k), for n up to `largest`. */
function logChooser(largest: number): LogChoose {
  for (let n = logFactorial.length; n <= largest; n++) logFactorial.push(logFactorial[n - 1]! + Math.log(n));
  return (n, k) => (k < 0 || k > n ? -Infinity : logFactorial[n]! - logFactorial[k]! - logFactorial[n - k]!);
}

/** The hits in `draws` tries of chance `p`, over the range where they are not negligible. */
function around(draws: number, p: number, logMass: (hits: number) => number): Distribution {
  if (draws === 0 || p === 0) return { from: 0, mass: [1] };
  if (p === 1) return { from: draws, mass: [1] };
  const reach = REACH * (Math.sqrt(draws * p * (1 - p)) + 2);
  const from = Math.max(0, Math.floor(draws * p - reach));
  const to = Math.min(draws, Math.ceil(draws * p + reach));
  const mass: number[] = [];
  for (let hits = from; hits <= to; hits++) mass.push(Math.exp(logMass(hits)));
  return { from, mass };
}

/** The distribution of the sum of `draws` values, drawn from `n` of which `ups` are +1 and `downs` are −1. */
function sumOfDraws(
  { n, ups, downs }: { n: number; ups: number; downs: number },
  draws: number,
  replacement: 'with' | 'without',
): Distribution {
  const choose = logChooser(n);
  const hitsAmong = (size: number, marked: number, tries: number): Distribution => {
    const p = marked / size;
    return around(tries, p, (hits) =>
      replacement === 'with'
        ? choose(tries, hits) + hits * Math.log(p) + (tries - hits) * Math.log1p(-p)
        : choose(marked, hits) + choose(size - marked, tries - hits) - choose(size, tries),
    );
  };

  const mass = new Float64Array(2 * draws + 1);
  const nonZero = hitsAmong(n, ups + downs, draws);
  for (let i = 0; i < nonZero.mass.length; i++) {
    if (nonZero.mass[i]! < NEGLIGIBLE) continue;
    const count = nonZero.from + i;
    const up = hitsAmong(ups + downs, ups, count);
    for (let j = 0; j < up.mass.length; j++) {
      mass[draws + 2 * (up.from + j) - count]! += nonZero.mass[i]! * up.mass[j]!;
    }
  }
  return { from: -draws, mass };
}

/** The 2.5% and 97.5% points. */
function central95({ from, mass }: Distribution): [number, number] {
  const cumulative = cumsum(mass);
  const point = (share: number): number => from + cumulative.findIndex((sum) => sum >= share);
  return [point(0.025), point(0.975)];
}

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

/**
 * How far the mean of `after` lies above that of `before`, as a share of the latter. Both means are uncertain,
 * so the ratio's linear terms are bootstrapped.
 */
export function relativeChange(after: readonly number[], before: readonly number[]): Estimate | undefined {
  const base = mean(before);
  if (!base) return undefined;
  const ratio = mean(after)! / base;
  const { low, high, n } = pairedBootstrap(after.map((value, at) => (value - ratio * before[at]!) / base))!;
  return { value: ratio - 1, low: Math.max(-1, ratio - 1 + low), high: ratio - 1 + high, n };
}
