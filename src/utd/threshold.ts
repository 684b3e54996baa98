/** The window mean that a gate judges, and the choice of the τ that it is judged by. */
import { UserError } from '../core/errors.ts';

export const PAPER_PRESET = { signal: 'surprisal', window: 10, tau: 2.5 } as const;

/**
 * The mean that is judged at token `index`, or null before the first full window. A draft that has
 * `ended` sooner is judged once, at its last token.
 */
export function windowMean(
  values: readonly number[],
  window: number,
  index: number,
  ended: boolean,
): number | null {
  const count = Math.min(window, index + 1);
  if (count < window && !(ended && index === values.length - 1)) return null;
  // Summed afresh each time: a running sum would round differently, and could cross τ elsewhere.
  let sum = 0;
  for (let at = index + 1 - count; at <= index; at++) sum += values[at]!;
  return sum / count;
}

export function windowMeans(values: readonly number[], window: number, ended = true): (number | null)[] {
  return values.map((_, index) => windowMean(values, window, index, ended));
}

export function crosses(mean: number | null, tau: number): boolean {
  return mean !== null && mean > tau;
}

/** The first token at which the mean is strictly above τ. */
export function firingPoint(
  values: readonly number[],
  window: number,
  tau: number,
  ended = true,
): number | null {
  const index = values.findIndex((_, at) => crosses(windowMean(values, window, at, ended), tau));
  return index < 0 ? null : index;
}

/** A draft fires for exactly the τ below its peak. An empty draft has none, and never fires. */
export function peakMean(values: readonly number[], window: number): number | null {
  const means = windowMeans(values, window).filter((mean) => mean !== null);
  return means.length > 0 ? means.reduce((a, b) => Math.max(a, b)) : null;
}

export const DEFAULT_RATE = 0.4;

export interface ChosenTau {
  tau: number;
  /** How many of the drafts it fires on. */
  fired: number;
  total: number;
}

/** A number with few digits in the middle half of a gap, so that τ can be printed and typed exactly. */
function roundBetween(low: number, high: number): number {
  const middle = (low + high) / 2;
  for (let digits = 2; digits <= 12; digits++) {
    const rounded = Number(middle.toFixed(digits));
    if (Math.abs(rounded - middle) <= (high - low) / 4) return rounded;
  }
  return low;
}

/** The τ that fires on the share of drafts nearest to `rate`, given each draft's peak. */
export function tauForRate(peaks: readonly (number | null)[], rate: number): ChosenTau {
  const EDGE = 0.02;
  if (!(rate >= 0 && rate <= 1)) {
    throw new UserError('bad-input', `The rate is a share from 0 to 1, such as 0.4, and cannot be ${rate}.`);
  }
  const sorted = peaks.filter((peak) => peak !== null).sort((a, b) => b - a);
  if (sorted.length === 0)
    throw new UserError('bad-input', 'Every draft was empty, so there is no τ to choose.');
  const edges = [sorted[0]! + EDGE, ...sorted, sorted.at(-1)! - EDGE];
  const miss = (count: number): number => Math.abs(count - rate * peaks.length);
  // Equal peaks fire together, so τ can only lie in a gap.
  let best = 0;
  for (let count = 1; count <= sorted.length; count++) {
    if (edges[count]! > edges[count + 1]! && miss(count) <= miss(best)) best = count;
  }
  const tau = roundBetween(edges[best + 1]!, edges[best]!);
  return { tau, fired: peaks.filter((peak) => crosses(peak, tau)).length, total: peaks.length };
}
