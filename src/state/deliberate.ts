import { greatest } from 'd3-array';
import type { Phase, Run } from '../core/run.ts';
import type { Settings } from '../core/settings.ts';
import { methodOf } from '../methods/table.ts';
import { wholeDraft } from '../utd/replay.ts';
import type { DocumentStore } from './document/store.ts';
import { advised, ask } from './runs.ts';
import { steersIfUnsure } from './settings.ts';
import { deltaOf } from './sources.ts';
import { canSteer } from './steer.ts';

/** A τ out of reach, which leaves a gated method its draft alone. */
export const NEVER = Number.MAX_SAFE_INTEGER;

/** The engine remembers the draft, so a second call pays only for a new halting point. */
export function deliberate(document: DocumentStore): void {
  void document.getState().tasks.deliberate.start(async ({ signal }) => {
    await advised(document);
    const now = document.getState();
    const delta = steersIfUnsure(now.settings) ? deltaOf(now) : undefined;
    const steers = delta && (await canSteer(now, now.settings, delta, signal));
    signal.throwIfAborted();
    if (steers) return ask(document, now.settings.method, { slot: 'steeredIfUnsure', signal, delta });
    // While Δ lacks its file or encoder, the draft is still worth seeing.
    const change = delta && { tau: NEVER };
    return ask(document, 'utd', { slot: delta ? 'steeredIfUnsure' : 'critiqued', signal, change });
  });
}

export interface Draft {
  /** The whole draft, with the text that would have followed a halt. */
  phase: Phase;
  /** False while more of it may come. */
  ended: boolean;
}

export function critiquesIfUnsure(settings: Settings): boolean {
  const { gated = false, critiques = false } = methodOf(settings);
  return gated && critiques;
}

export function hasDraft({ settings }: Run): boolean {
  return methodOf(settings).gated ?? false;
}

/** Of the runs that hold the one draft, one with its belief is preferred, then one with its tokens' alternatives. */
export function draftingRun(runs: Run[]): Run | undefined {
  return greatest(
    runs.filter(hasDraft),
    ({ phases: [draft] }) => (draft?.belief ? 2 : 0) + (draft?.tokens[0]?.top ? 1 : 0),
  );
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

/** Whether this run's critique follows exactly `point` tokens of the draft. */
export function haltsAt(run: Run, point: number | null): boolean {
  return critiquesIfUnsure(run.settings) && run.firedAt !== null && run.phases[0]?.tokens.length === point;
}
