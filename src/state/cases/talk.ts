/** Presentation mode: a case is revealed step by step, and the next one follows. */
import { create } from 'zustand';
import type { Run } from '../../core/run.ts';
import type { Settings } from '../../core/settings.ts';
import { methodOf } from '../../methods/table.ts';
import type { StoredCase } from '../../share/cases/store.ts';
import { repeats } from '../../share/compare.ts';
import type { Scene } from '../../share/snapshot.ts';
import { changeSettings } from '../settings.ts';
import { type Received, useReceived } from '../share/received.ts';
import { neighboursOf, openCase } from './store.ts';

/** What a presentation shows at one press of a key. */
export interface Step {
  shows: 'question' | 'first' | 'second' | 'note';
  alpha?: number;
}

/** Whether a case is shown as a steered answer beside the plain one. A plug-in's case is shown phase by phase. */
export function isSteeringCase(settings: Settings): boolean {
  const { steers = false, gated } = methodOf(settings);
  return steers && !gated && !settings.plugins;
}

/** The steered runs that differ from a case's own settings in layer and α at most. */
export function gridOf({ runs, settings }: Scene): Run[] {
  const { layer, alpha } = settings;
  return isSteeringCase(settings)
    ? runs.filter((run) => repeats({ ...run.settings, layer, alpha }, settings))
    : [];
}

/** A steering case goes from the least α out to its own, at its own layer. */
export function stepsOf(scene: Scene, hasNote: boolean): Step[] {
  const { layer, alpha: own } = scene.settings;
  const alphas = gridOf(scene)
    .filter(
      ({ settings }) => settings.layer === layer && settings.alpha / own > 0 && settings.alpha / own <= 1,
    )
    .map(({ settings }) => settings.alpha)
    .sort((a, b) => Math.abs(a) - Math.abs(b));
  const hasSecond = isSteeringCase(scene.settings) || scene.runs.some(({ phases }) => phases.length > 1);
  const seconds: Step[] =
    alphas.length > 0
      ? alphas.map((alpha) => ({ shows: 'second', alpha }))
      : hasSecond
        ? [{ shows: 'second' }]
        : [];
  return [
    { shows: 'question' },
    { shows: 'first' },
    ...seconds,
    ...(hasNote ? [{ shows: 'note' } as const] : []),
  ];
}

/** `step` is absent while nothing is presented. */
export const useTalk = create<{ step?: number }>(() => ({}));

export function talkSteps({ scene, link }: Received): Step[] {
  return stepsOf(scene, !!link.caption?.note);
}

function goTo(step: number): void {
  const received = useReceived.getState().received!;
  const { layer, alpha } = received.scene.settings;
  changeSettings({ layer, alpha: talkSteps(received)[step]!.alpha ?? alpha });
  useTalk.setState({ step });
}

/** Starts on the given case, or on the open one. */
export function present(entry?: StoredCase): void {
  if (entry) openCase(entry);
  goTo(0);
}

export function endTalk(): void {
  useTalk.setState({ step: undefined });
}

export function stepTalk(by: 1 | -1): void {
  const stepCount = (): number => talkSteps(useReceived.getState().received!).length;
  const step = useTalk.getState().step! + by;
  if (step >= 0 && step < stepCount()) return goTo(step);
  const { caseId } = useReceived.getState().received!.link;
  const list = neighboursOf(caseId);
  const next = list[list.findIndex(({ id }) => id === caseId) + by];
  if (!next) return;
  openCase(next);
  goTo(by === 1 ? 0 : stepCount() - 1);
}
