/** The rule of docs/results.md, which turns an interval into a verdict. */
import type { Estimate } from './estimate.ts';

export type Verdict = 'supported' | 'not supported' | 'too little data';

/** The least gain that matters: 5 points of a rate, or 0.05 of AUROC. */
export const LEAST_GAIN = 0.05;
/** With no disagreement in fewer questions, a share of `LEAST_GAIN` is still likely enough (the rule of three). */
export const LEAST_QUESTIONS = 60;
const LEVEL = 0.05;

/** A gain that a claim says is above 0. `p` is two-sided, from an exact test, where there is one. */
export type Gain = Estimate & { p?: number };

export function differsFromZero({ low, high, p = 0 }: Gain): boolean {
  return (low > 0 || high < 0) && p < LEVEL;
}

export function verdictOn(gain: Gain | undefined): Verdict {
  if (!gain) return 'too little data';
  if (differsFromZero(gain)) return gain.low > 0 ? 'supported' : 'not supported';
  return gain.high < LEAST_GAIN && gain.n >= LEAST_QUESTIONS ? 'not supported' : 'too little data';
}

/** For a claim that needs all of its parts. */
export function jointVerdict(parts: readonly Verdict[]): Verdict {
  if (parts.includes('not supported')) return 'not supported';
  return parts.includes('too little data') ? 'too little data' : 'supported';
}
