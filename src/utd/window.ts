import type { RunToken } from '../core/run.ts';
import type { Settings, Signal } from '../core/settings.ts';

export const PAPER_PRESET = { signal: 'surprisal', window: 10, tau: 2.5 } as const;

export interface Rule extends Pick<Settings, 'signal' | 'window'> {
  tau: number;
}

export function signalValues(tokens: readonly Pick<RunToken, Signal>[], signal: Signal): number[] {
  return tokens.map((token) => token[signal]);
}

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
