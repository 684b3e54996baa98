/** What a window and τ make of a draft. Live runs, the page's sliders and the sweeps of a log all decide here. */
import { cross } from 'd3-array';
import type { Outcome, Phase } from '../core/run.ts';
import type { Settings } from '../core/settings.ts';
import { cutAfter, withTokens } from '../prompting/turn.ts';
import { signalSeries } from './signals.ts';
import { crosses, firingPoint, peakMean } from './threshold.ts';

/** A signal, and the gated method that acts on it. */
export type Gate = Pick<Settings, 'signal' | 'method'>;

/** It names its gate where that is not the log's own. */
export interface Threshold extends Pick<Settings, 'window' | 'halt'>, Partial<Gate> {
  tau: number;
}

/** `halts` where the draft is stopped at that token. A draft shorter than the window is over before it is judged. */
function decide(
  values: readonly number[],
  { window, tau, halt }: Threshold,
  ended: boolean,
): { firedAt: number | null; halts: boolean } {
  const firedAt = firingPoint(values, window, tau, ended);
  return { firedAt, halts: firedAt !== null && halt === 'now' && values.length >= window };
}

/** What a gate makes of a draft. */
export interface Gated extends Pick<Outcome, 'firedAt' | 'ghost'> {
  /** The draft as far as it counts. */
  phase: Phase;
}

/** A run's first phase with its ghost. Its `end` is still "halted" where the rest was not kept. */
export function wholeDraft({ phases: [draft], ghost }: Pick<Outcome, 'phases' | 'ghost'>): Phase | undefined {
  return draft && ghost ? withTokens(draft, { ...ghost, tokens: [...draft.tokens, ...ghost.tokens] }) : draft;
}

/** Splits a draft after the token that fired. */
export function haltAt(draft: Phase, firedAt: number): Gated {
  return {
    firedAt,
    phase: cutAfter(draft, firedAt + 1),
    ghost: {
      tokens: draft.tokens.slice(firedAt + 1),
      end: draft.end,
      ...(draft.thinking && { thinking: draft.thinking }),
      ...(draft.belief && { belief: draft.belief }),
      ...(draft.readings && { readings: draft.readings }),
    },
  };
}

/** Pass `ended: false` for a draft that is still being written. A null τ never fires. */
export function replay(
  draft: Phase,
  { window, tau, halt, ...named }: Pick<Settings, 'signal' | 'plugins' | 'window' | 'tau' | 'halt'>,
  ended = draft.end !== 'halted',
): Gated {
  const values = signalSeries(draft, named);
  const { firedAt, halts } = decide(values, { window, tau: tau ?? Infinity, halt }, ended);
  return halts ? haltAt(draft, firedAt!) : { firedAt, phase: draft };
}

/**
 * How many draft tokens the second thoughts follow, or null where there are none. Runs of one
 * question that agree in this have the same critique and answer, whatever their w and τ.
 */
export function haltingPoint({ firedAt, phase }: Gated): number | null {
  return firedAt === null ? null : phase.tokens.length;
}

/** Where a logged draft is stopped for its critique: after the token with this index, or when it is complete. */
export type HaltingPoint = number | 'end';

/** A complete greedy draft in a log, with the results of its second thoughts. */
export interface Draft<Result = unknown> {
  /** The log's signal at each token. */
  signal: number[];
  /** What happens when nothing fires. */
  unfired: Result;
  critiques: Map<HaltingPoint, Result>;
}

/** A critique that no run has made yet, with a window and τ that lead to it. */
export interface MissingCritique {
  index: number;
  at: HaltingPoint;
  window: number;
  tau: number;
}

export function gridThresholds(
  grid: { windows: number[]; taus: number[] },
  halt: Threshold['halt'],
): Threshold[] {
  return cross(grid.windows, grid.taus, (window, tau) => ({ window, tau, halt }));
}

const peaks = new WeakMap<Draft['signal'], number[]>();

/** The highest window mean. Remembered, so that dragging τ does not walk through the tokens again. */
export function peakOf({ signal }: Pick<Draft, 'signal'>, window: number): number {
  let known = peaks.get(signal);
  if (!known) peaks.set(signal, (known = []));
  return (known[window] ??= peakMean(signal, window) ?? -Infinity);
}

function loggedHaltingPoint(draft: Draft, threshold: Threshold): HaltingPoint | null {
  // The remembered peak settles most drafts without a walk.
  if (!crosses(peakOf(draft, threshold.window), threshold.tau)) return null;
  if (threshold.halt === 'end') return 'end';
  const { firedAt, halts } = decide(draft.signal, threshold, true);
  return halts && firedAt! < draft.signal.length - 1 ? firedAt : 'end';
}

/** What the gated method gives for each draft at a threshold. A question whose critique is missing has no result. */
export function replayDrafts<Result>(
  { drafts }: { drafts: ReadonlyMap<number, Draft<Result>> },
  threshold: Threshold,
  among: Iterable<number> = drafts.keys(),
): { results: Map<number, Result>; missing: MissingCritique[] } {
  const results = new Map<number, Result>();
  const missing: MissingCritique[] = [];
  for (const index of among) {
    const draft = drafts.get(index)!;
    const at = loggedHaltingPoint(draft, threshold);
    const result = at === null ? draft.unfired : draft.critiques.get(at);
    if (result) results.set(index, result);
    else missing.push({ index, at: at!, window: threshold.window, tau: threshold.tau });
  }
  return { results, missing };
}

/** One entry for each distinct halting point of a question that has no critique yet. */
export function missingCritiques(
  study: { drafts: ReadonlyMap<number, Draft> },
  index: number,
  thresholds: readonly Threshold[],
): MissingCritique[] {
  if (!study.drafts.has(index)) return [];
  const missing = thresholds.flatMap((threshold) => replayDrafts(study, threshold, [index]).missing);
  return [...new Map(missing.map((critique) => [critique.at, critique])).values()];
}
