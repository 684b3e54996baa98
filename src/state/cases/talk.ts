/** Presentation mode: a case is revealed step by step, and the next one follows. */
import { create } from 'zustand';
import type { StoredCase } from '../../share/cases/store.ts';
import { changeSettings } from '../settings.ts';
import { type Received, useReceived } from '../share/received.ts';
import { neighboursOf, openCase } from './store.ts';
import { type Step, stepsOf } from './steps.ts';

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
