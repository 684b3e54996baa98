/** Moves w and τ over a study without the model. */
import { cross } from 'd3-array';
import type { Settings } from '../core/settings.ts';
import { crosses, firingPoint, peakMean } from '../utd/window.ts';
import type { HaltingPoint, Header, ThresholdGrid } from './format.ts';
import type { Draft, Result, Study } from './study.ts';

export interface Threshold {
  window: number;
  tau: number;
  halt: Settings['halt'];
}

/** A critique that no run has made yet, with a window and τ that lead to it. */
export interface MissingCritique {
  index: number;
  at: HaltingPoint;
  window: number;
  tau: number;
}

export function gridThresholds({ windows, taus }: ThresholdGrid, halt: Threshold['halt']): Threshold[] {
  return cross(windows, taus, (window, tau) => ({ window, tau, halt }));
}

const peaks = new WeakMap<Draft, number[]>();

/** The highest window mean. Remembered, so that dragging τ does not walk through the tokens again. */
export function peakOf(draft: Draft, window: number): number {
  let known = peaks.get(draft);
  if (!known) peaks.set(draft, (known = []));
  return (known[window] ??= peakMean(draft.signal, window) ?? -Infinity);
}

function haltingPoint(draft: Draft, { window, tau, halt }: Threshold): HaltingPoint | null {
  if (!crosses(peakOf(draft, window), tau)) return null;
  if (halt === 'end') return 'end';
  const at = firingPoint(draft.signal, window, tau);
  return at === draft.signal.length - 1 ? 'end' : at;
}

/** What `utd` gives at a threshold. A question whose critique is missing has no result. */
export function replay(
  { drafts }: Study,
  threshold: Threshold,
  among: Iterable<number> = drafts.keys(),
): { results: Map<number, Result>; missing: MissingCritique[] } {
  const results = new Map<number, Result>();
  const missing: MissingCritique[] = [];
  for (const index of among) {
    const draft = drafts.get(index)!;
    const at = haltingPoint(draft, threshold);
    const result = at === null ? draft.unfired : draft.critiques.get(at);
    if (result) results.set(index, result);
    else missing.push({ index, at: at!, window: threshold.window, tau: threshold.tau });
  }
  return { results, missing };
}

/** One entry for each distinct halting point of a question that has no critique yet. */
export function missingCritiques(
  study: Study,
  index: number,
  thresholds: readonly Threshold[],
): MissingCritique[] {
  if (!study.drafts.has(index)) return [];
  const missing = thresholds.flatMap((threshold) => replay(study, threshold, [index]).missing);
  return [...new Map(missing.map((critique) => [critique.at, critique])).values()];
}

/** The thresholds that a study set out to cover. */
export function plannedThresholds({ plan, settings }: Header): Threshold[] {
  return plan.type === 'thresholds' ? gridThresholds(plan, settings.halt) : [];
}
