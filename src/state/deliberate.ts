import type { Phase, Run } from '../core/run.ts';
import type { Settings } from '../core/settings.ts';
import { methodOf } from '../methods/table.ts';
import { wholeDraft } from '../utd/replay.ts';
import { calibrationLookedUp } from './calibration.ts';
import { ask } from './runs.ts';
import { steersIfUnsure, useSettings } from './settings.ts';
import { deltaOf, isReady, steeringInputs } from './sources.ts';
import { createTask } from './task.ts';
import { triggersListed } from './triggers.ts';

const DRAFT_ONLY = { change: { tau: Number.MAX_SAFE_INTEGER } };

export const deliberateTask = createTask();

/** The engine remembers the draft, so a second call pays only for a new halting point. */
export function deliberate(): void {
  void deliberateTask.start(async ({ signal }) => {
    await calibrationLookedUp();
    if (!steersIfUnsure(useSettings.getState())) {
      signal.throwIfAborted();
      return ask('utd', 'critiqued', signal);
    }
    await triggersListed();
    const canSteer = await isReady(deltaOf(), signal);
    signal.throwIfAborted();
    // While Δ lacks its file or encoder, the draft is still worth seeing, and a τ out of reach gives just that.
    await ask(
      canSteer ? 'utd-steer' : 'utd',
      'steeredIfUnsure',
      signal,
      canSteer ? steeringInputs() : DRAFT_ONLY,
    );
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
