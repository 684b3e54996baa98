/** The (w, τ) grid and the frontier of any study that holds complete drafts. */
import { quantileSorted, range } from 'd3-array';
import { plannedThresholds, type ThresholdGrid } from '../eval/format.ts';
import type { Study } from '../eval/study.ts';
import {
  gridThresholds,
  type MissingCritique,
  missingCritiques,
  peakOf,
  replayDrafts,
  type Threshold,
} from '../utd/replay.ts';
import type { Counts, Summary } from './metrics.ts';
import {
  averageScore,
  choose,
  finalScores,
  meanTokens,
  measureOf,
  noAnswerRate,
  type Results,
  share,
  type Split,
  splitQuestions,
  type Traced,
} from './scores.ts';
import type { Estimate, Rate } from './stats/estimate.ts';
import { randomControl, type RandomControl } from './uncertainty.ts';

const DEFAULT_TAUS = 7;
const FRONTIER_STEPS = 24;

/** While any critique is missing, only the trigger rate is known: nothing is interpolated. */
export interface ThresholdPoint {
  threshold: Threshold;
  fired?: Traced<Rate>;
  missing: MissingCritique[];
  score?: Traced<Estimate>;
  noAnswer?: Traced<Rate>;
  tokens?: number;
  control?: RandomControl;
}

/** Of the finished questions, those with a draft, every planned critique and no failed one. */
function replayable({ study, compared }: Summary): number[] {
  const planned = plannedThresholds(study.header);
  return compared.filter((index) => {
    const critiques = study.drafts.get(index)?.critiques;
    if (!critiques || [...critiques.values()].some(({ error }) => error !== undefined)) return false;
    return missingCritiques(study, index, planned).length === 0;
  });
}

export function thresholdPoint(study: Study, among: readonly number[], given: Threshold): ThresholdPoint {
  const threshold = { ...given, ...study.gate };
  const { results, missing } = replayDrafts(study, threshold, among);
  const fired = share(among, (index) => results.get(index)?.fired ?? true);
  if (missing.length > 0) return { threshold, fired, missing };
  return {
    threshold,
    fired,
    missing,
    score: averageScore(measureOf(study), among, finalScores(results)),
    noAnswer: noAnswerRate(results, among),
    tokens: meanTokens(results, among),
    control: randomControl(study, among, results),
  };
}

/** Up to `count` values of τ that cut the drafts' peaks into equal shares. */
export function spreadTaus(
  study: Study,
  among: readonly number[],
  windows: readonly number[],
  count: number,
): number[] {
  const peaks = windows
    .flatMap((window) => among.map((index) => peakOf(study.drafts.get(index)!, window)))
    .filter(Number.isFinite)
    .sort((a, b) => a - b);
  if (peaks.length === 0) return [];
  const taus = range(1, count + 1).map((step) =>
    Number(quantileSorted(peaks, step / (count + 1))!.toPrecision(3)),
  );
  return [...new Set(taus)];
}

export interface ThresholdSweep extends ThresholdGrid {
  among: number[];
  split: Split;
  points: ThresholdPoint[];
  chosen?: Threshold;
}

export function thresholdSweep(summary: Summary, grid: ThresholdGrid): ThresholdSweep {
  const { study } = summary;
  const among = replayable(summary);
  const split = splitQuestions(study, among);
  const taus =
    grid.taus.length > 0 ? grid.taus : spreadTaus(study, split.choosing, grid.windows, DEFAULT_TAUS);
  const points = gridThresholds({ ...grid, taus }, study.header.settings.halt).map((threshold) =>
    thresholdPoint(study, among, threshold),
  );
  const known = points.filter(({ score }) => score).map(({ threshold }) => threshold);
  const resultsOf = (threshold: Threshold): Results => replayDrafts(study, threshold, split.choosing).results;
  const chosen = choose(study, known, resultsOf, split.choosing, grid.budget);
  return { ...grid, taus, among, split, points, chosen };
}

export interface Frontier {
  window: number;
  among: number[];
  never: ThresholdPoint;
  /** By falling τ; only those whose critiques all exist. */
  points: ThresholdPoint[];
  /** Critiques every complete draft. */
  always: ThresholdPoint;
}

/** From never to always firing at one window. `taus` are added to an even spread. */
export function frontier(summary: Summary, window: number, taus: readonly number[] = []): Frontier {
  const { study } = summary;
  const { halt } = study.header.settings;
  const among = replayable(summary);
  const points = [...new Set([...taus, ...spreadTaus(study, among, [window], FRONTIER_STEPS)])]
    .sort((a, b) => b - a)
    .map((tau) => thresholdPoint(study, among, { window, tau, halt }))
    .filter(({ score }) => score);
  const end = (tau: number): ThresholdPoint => thresholdPoint(study, among, { window, tau, halt: 'end' });
  return { window, among, never: end(Number.MAX_VALUE), points, always: end(-Number.MAX_VALUE) };
}

/** The critiques of halted drafts that a sweep needs besides its runs, as far as its drafts tell. */
export function critiqueCounts(study: Study): Counts {
  const planned = plannedThresholds(study.header);
  const counts = { done: 0, failed: 0, planned: 0 };
  if (planned.length === 0) return counts;
  for (const [index, { critiques }] of study.drafts) {
    for (const [at, { error }] of critiques)
      if (at !== 'end') counts[error === undefined ? 'done' : 'failed']++;
    counts.planned += missingCritiques(study, index, planned).length;
  }
  return { ...counts, planned: counts.planned + counts.done + counts.failed };
}
