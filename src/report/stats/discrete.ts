/** Exact distributions of sums of −1, 0 and +1, which is what a question adds to a difference in accuracy. */
import { cumsum } from 'd3-array';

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
export function logChooser(largest: number): LogChoose {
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
export function sumOfDraws(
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
export function central95({ from, mass }: Distribution): [number, number] {
  const cumulative = cumsum(mass);
  const point = (share: number): number => from + cumulative.findIndex((sum) => sum >= share);
  return [point(0.025), point(0.975)];
}
