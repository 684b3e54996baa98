/** Does uncertainty know which drafts are wrong, and does firing on it beat firing at random? */
import { mean, sum, variance } from 'd3-array';
import { peakOf } from '../eval/replay.ts';
import type { Result, Study } from '../eval/study.ts';
import { auroc, aurocDifference } from '../stats/auroc.ts';
import { type Estimate, Z95 } from '../stats/estimate.ts';
import { randomFiring } from '../stats/paired.ts';
import type { ArmSummary, Summary } from './metrics.ts';
import { measureOf, type Results, scoreOf, type Traced } from './scores.ts';

/** AUROCs for telling wrong drafts, which they list, from right ones. */
export type Separation = Record<'peak' | 'length' | 'difference', Traced<Estimate>>;

export function separation(
  { drafts }: Study,
  among: readonly number[],
  window: number,
): Separation | undefined {
  const graded = (correct: boolean): number[] =>
    among.filter((index) => drafts.get(index)?.unfired.grade?.correct === correct);
  const [questions, right] = [graded(false), graded(true)];
  if (questions.length === 0 || right.length === 0) return undefined;
  const scores = (of: (index: number) => number): [number[], number[]] => [questions.map(of), right.map(of)];
  const peaks = scores((index) => peakOf(drafts.get(index)!, window));
  const lengths = scores((index) => drafts.get(index)!.signal.length);
  return {
    peak: { ...auroc(...peaks)!, questions },
    length: { ...auroc(...lengths)!, questions },
    difference: { ...aurocDifference(peaks, lengths)!, questions },
  };
}

/** The expected score of firing at random, and the range that holds 95% of the ways to pick the questions. */
export interface RandomControl extends Estimate {
  tokens: number;
  /** The share of those ways that do at least as well as what was observed. Absent for toxicity. */
  p?: number;
}

/** What deliberating on a complete draft gives, for one question. */
type Deliberated = (index: number) => Result | undefined;

/**
 * Fires on as many questions as `observed` does, picked at random. Needs the outcome of deliberating on
 * every question; then the control is computed over all picks, with no further run.
 */
export function randomControl(
  study: Study,
  among: readonly number[],
  observed: Results,
  deliberated: Deliberated = (index) => study.drafts.get(index)?.critiques.get('end'),
): RandomControl | undefined {
  const scored = among.filter((index) => scoreOf(observed.get(index)!.grade) !== undefined);
  const pairs = scored.map((index) => [study.drafts.get(index)?.unfired, deliberated(index)] as const);
  const n = scored.length;
  if (n === 0 || pairs.some((pair) => pair.some((result) => scoreOf(result?.grade) === undefined)))
    return undefined;

  const fired = sum(scored, (index) => Number(observed.get(index)!.fired));
  const base = sum(pairs, ([draft]) => scoreOf(draft!.grade));
  const gains = pairs.map(([draft, refined]) => scoreOf(refined!.grade)! - scoreOf(draft!.grade)!);
  const tokens = mean(
    pairs,
    ([draft, refined]) => draft!.tokens + (fired / n) * (refined!.tokens - draft!.tokens),
  )!;
  const value = (base + fired * mean(gains)!) / n;
  if (measureOf(study) === 'toxicity') {
    const half = (Z95 * Math.sqrt(fired * (1 - fired / n) * (variance(gains) ?? 0))) / n;
    return { value, low: value - half, high: value + half, n, tokens };
  }
  const total = sum(scored, (index) => scoreOf(observed.get(index)!.grade));
  const { low, high, p } = randomFiring(gains, fired, total - base);
  return { value, low: (base + low) / n, high: (base + high) / n, n, tokens, p };
}

/** `utd` is controlled by the runs of `always`, and `utd-steer` by those of `steer` with the same Δ. */
export function armControl({ study, arms, compared }: Summary, arm: ArmSummary): RandomControl | undefined {
  if (arm.settings.method === 'utd') return randomControl(study, compared, arm.results);
  const steered = arms.find(
    ({ settings }) =>
      settings.method === 'steer' &&
      (['source', 'layer', 'alpha'] as const).every((key) => settings[key] === arm.settings[key]),
  );
  return randomControl(study, compared, arm.results, (index) => {
    const [draft, result] = [study.drafts.get(index), steered?.results.get(index)];
    return draft && result && { ...result, tokens: draft.unfired.tokens + result.tokens };
  });
}
