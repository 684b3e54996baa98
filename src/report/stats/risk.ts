/** Risk against coverage: how often the drafts that a signal is surest of are wrong. */
import { groups, mean, quantile, range, sort } from 'd3-array';
import { seededRandom } from '../../core/random.ts';
import type { Estimate } from './estimate.ts';

const RESAMPLES = 400;
/** Bounds the work on a large log, where the interval is narrow anyway. */
const MOST_DRAWS = 2e6;

export interface Judged {
  /** Higher means less sure. */
  score: number;
  isWrong: boolean;
}

type Tie = { count: number; wrong: number };

/** The places of the drafts with equal scores, surest first. */
const tiesOf = (drafts: readonly Judged[]): number[][] =>
  sort(
    groups(range(drafts.length), (at) => drafts[at]!.score),
    ([score]) => score,
  ).map(([, places]) => places);

function risks(ties: readonly Tie[]): number[] {
  const found: number[] = [];
  let wrongBefore = 0;
  for (const { count, wrong } of ties) {
    for (let taken = 1; taken <= count; taken++)
      found.push((wrongBefore + (wrong * taken) / count) / (found.length + 1));
    wrongBefore += wrong;
  }
  return found;
}

function weighed(drafts: readonly Judged[], ties: number[][], weightOf: (place: number) => number): Tie[] {
  return ties.map((places) => {
    const tie = { count: 0, wrong: 0 };
    for (const place of places) {
      tie.count += weightOf(place);
      if (drafts[place]!.isWrong) tie.wrong += weightOf(place);
    }
    return tie;
  });
}

/** The share of wrong drafts among the surest 1, 2, … n. Equal scores count in every order alike. */
export function riskCurve(drafts: readonly Judged[]): number[] {
  return risks(weighed(drafts, tiesOf(drafts), () => 1));
}

/** The mean of that curve, with a percentile bootstrap over the drafts. */
export function riskArea(drafts: readonly Judged[]): Estimate {
  const [ties, n, random] = [tiesOf(drafts), drafts.length, seededRandom('risk')];
  const areas = range(Math.max(100, Math.min(RESAMPLES, Math.floor(MOST_DRAWS / n)))).map(() => {
    const drawn = new Uint32Array(n);
    for (let draw = 0; draw < n; draw++) drawn[Math.floor(random() * n)]!++;
    return mean(risks(weighed(drafts, ties, (place) => drawn[place]!)))!;
  });
  return { value: mean(riskCurve(drafts))!, low: quantile(areas, 0.025)!, high: quantile(areas, 0.975)!, n };
}
