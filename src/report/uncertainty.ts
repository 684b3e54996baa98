/** Does uncertainty know which drafts are wrong, and does firing on it beat firing at random? */
import { mean, variance } from 'd3-array';
import { sweptMethod } from '../eval/format.ts';
import type { Result, Study } from '../eval/study.ts';
import { writesFirst } from '../methods/table.ts';
import { peakOf } from '../utd/replay.ts';
import type { ArmSummary, Summary } from './metrics.ts';
import { measureOf, type Results, scoreOf, type Traced } from './scores.ts';
import { auroc, aurocDifference, type Estimate, Z95 } from './stats/estimate.ts';
import { randomFiring } from './stats/paired.ts';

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

/** Firing at random reads no signal. */
const withoutSignal = ({ tokens, signalTokens = 0 }: Result): number => tokens - signalTokens;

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
  // One pass: a slider asks for this at every point of a frontier.
  const gains: number[] = [];
  let [fired, total, base, draftTokens, addedTokens] = [0, 0, 0, 0, 0];
  for (const index of among) {
    const result = observed.get(index)!;
    const score = scoreOf(result.grade);
    if (score === undefined) continue;
    const draft = study.drafts.get(index)?.unfired;
    const refined = deliberated(index);
    const before = scoreOf(draft?.grade);
    const after = scoreOf(refined?.grade);
    if (before === undefined || after === undefined) return undefined;
    gains.push(after - before);
    fired += Number(result.fired);
    total += score;
    base += before;
    draftTokens += withoutSignal(draft!);
    addedTokens += withoutSignal(refined!) - withoutSignal(draft!);
  }
  const n = gains.length;
  if (n === 0) return undefined;

  const tokens = (draftTokens + (fired / n) * addedTokens) / n;
  const value = (base + fired * mean(gains)!) / n;
  if (measureOf(study) === 'toxicity') {
    const half = (Z95 * Math.sqrt(fired * (1 - fired / n) * (variance(gains) ?? 0))) / n;
    return { value, low: value - half, high: value + half, n, tokens };
  }
  const { low, high, p } = randomFiring(gains, fired, total - base);
  return { value, low: (base + low) / n, high: (base + high) / n, n, tokens, p };
}

/** A gated method is controlled by the runs of its ungated one, with the same Δ. */
export function armControl({ study, arms, compared }: Summary, arm: ArmSummary): RandomControl | undefined {
  if (arm.settings.method === sweptMethod(study.header)) return randomControl(study, compared, arm.results);
  const ungated = arms.find(
    ({ settings }) =>
      settings.method === arm.method.ungated &&
      (['source', 'layer', 'alpha'] as const).every((key) => settings[key] === arm.settings[key]),
  );
  return randomControl(study, compared, arm.results, (index) => {
    const [draft, result] = [study.drafts.get(index), ungated?.results.get(index)];
    if (!draft || !result || writesFirst(ungated!.method)) return result;
    return { ...result, tokens: draft.unfired.tokens + result.tokens };
  });
}
