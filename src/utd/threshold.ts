import { UserError } from '../core/errors.ts';
import { crosses } from './window.ts';

export const DEFAULT_RATE = 0.4;

export interface Threshold {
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
export function tauForRate(peaks: readonly (number | null)[], rate: number): Threshold {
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
