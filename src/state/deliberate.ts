import { greatest } from 'd3-array';
import type { Phase, Run } from '../core/run.ts';
import type { Settings } from '../core/settings.ts';
import { methodOf } from '../methods/table.ts';
import { repeats } from '../share/compare.ts';
import { wholeDraft } from '../utd/replay.ts';
import { readingKey, signalOf } from '../utd/signals.ts';
import type { DocumentStore } from './document/store.ts';
import { advised, ask, isComplete, isCurrent, runWith } from './runs.ts';
import { deliberationMethod, steersIfUnsure } from './settings.ts';
import { deltaOf } from './sources.ts';
import { canSteer } from './steer.ts';

/** A τ out of reach, which leaves a gated method its draft alone. */
export const NEVER = Number.MAX_SAFE_INTEGER;

/** The engine remembers the draft, so a second call pays only for a new halting point. */
export function deliberate(document: DocumentStore): void {
  void document.getState().tasks.deliberate.start(async ({ signal }) => {
    await advised(document);
    const now = document.getState();
    const method = deliberationMethod(now.settings);
    if (methodOf({ method }).endsThinking) {
      // The whole thinking is written once, and every limit and confidence is replayed on it.
      if (!isCurrent(now) || !isComplete(now, runWith(now.runs, 'baseline')))
        await ask(document, 'vanilla', { slot: 'baseline', signal });
      return ask(document, method, { slot: 'deliberated', signal });
    }
    const delta = steersIfUnsure(now.settings) ? deltaOf(now) : undefined;
    const steers = delta && (await canSteer(now, now.settings, delta, signal));
    signal.throwIfAborted();
    if (steers) return ask(document, now.settings.method, { slot: 'steeredIfUnsure', signal, delta });
    // While Δ lacks its file or encoder, the draft is still worth seeing.
    const change = delta && { tau: NEVER };
    return ask(document, delta ? 'utd' : method, {
      slot: delta ? 'steeredIfUnsure' : 'deliberated',
      signal,
      change,
    });
  });
}

export interface Draft {
  /** The whole draft, with the text that would have followed a halt. */
  phase: Phase;
  /** False while more of it may come. */
  ended: boolean;
}

/** Whether Deliberate alone shows a method. */
export function isDeliberation(settings: Settings): boolean {
  const { gated, steers, endsThinking } = methodOf(settings);
  return Boolean((gated && !steers) || endsThinking);
}

export function hasDraft({ settings }: Run): boolean {
  return methodOf(settings).gated ?? false;
}

/** Whether a run's draft has the signal that these settings read. */
export function hasSignal(run: Run, settings: Settings): boolean {
  if (!signalOf(settings).readAt) return true;
  return (
    wholeDraft(run)?.readings?.[settings.signal] !== undefined &&
    readingKey(run.settings) === readingKey(settings)
  );
}

/** Of the runs that hold the one draft, one with the signal is preferred, then one with its belief, then one with its tokens' alternatives. */
export function draftingRun(runs: Run[], settings: Settings): Run | undefined {
  return greatest(runs.filter(hasDraft), (run) => {
    const [draft] = run.phases;
    return (hasSignal(run, settings) ? 4 : 0) + (draft?.belief ? 2 : 0) + (draft?.tokens[0]?.top ? 1 : 0);
  });
}

export function draftOf(run: Run, finished: boolean): Draft | undefined {
  const phase = wholeDraft(run);
  if (!phase) return undefined;
  // A ghost is written beside the critique, so only a whole first phase is known to be over before the run is.
  return {
    phase,
    ended: finished ? phase.end !== 'halted' : run.phases.length > 1 && run.phases[0]!.end !== 'halted',
  };
}

/** Whether this run has the settings' second thought after `point` tokens of the draft. Samples never read the draft, and serve every point. */
export function thinksAgainAt(run: Run, settings: Settings, point: number | null): boolean {
  const wanted = { ...settings, method: deliberationMethod(settings) };
  const fits = methodOf(wanted).votes ? point !== null : run.phases[0]?.tokens.length === point;
  return run.firedAt !== null && fits && repeats(run, { settings: wanted });
}
