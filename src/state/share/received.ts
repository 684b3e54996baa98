/** The link or case on screen. It stays when a rerun replaces its runs, to be compared with and to lend its Δ. */
import { create } from 'zustand';
import type { Link } from '../../share/link.ts';
import { isSameCheckpoint, type ModelInfo } from '../../core/model-info.ts';
import { fingerprint } from '../../core/hash.ts';
import type { Steering } from '../../core/run.ts';
import { type Settings, sharedSettings } from '../../core/settings.ts';
import type { Scene } from '../../share/snapshot.ts';
import { useQuestion } from '../question.ts';
import { useSettings } from '../settings.ts';

type Subject = Pick<Scene, 'question' | 'settings'>;

export interface Received {
  link: Link;
  scene: Scene;
}

export const useReceived = create<{ received?: Received }>(() => ({}));

/** Whether runs of these two would stand side by side. */
export function isSameSubject(a: Subject, b: Subject): boolean {
  const key = ({ question, settings }: Subject): string => fingerprint(question) + sharedSettings(settings);
  return key(a) === key(b);
}

/** The link or case on screen. Undefined while the page has another question or other prompts. */
export function currentReceived(): Received | undefined {
  const { received } = useReceived.getState();
  const now = { question: useQuestion.getState(), settings: useSettings.getState() };
  return received && isSameSubject(received.scene, now) ? received : undefined;
}

/** `currentReceived()`, for a view that follows it. */
export function useCurrentReceived(): Received | undefined {
  useReceived();
  useQuestion();
  useSettings(sharedSettings);
  return currentReceived();
}

/** The sender's steering for these settings, where it came with its Δ and that is of this model. */
export function carriedSteering(settings: Settings, model: ModelInfo | undefined): Steering | undefined {
  const { runs = [], model: theirs } = currentReceived()?.scene ?? {};
  if (!model || !theirs || (theirs.name !== model.name && !isSameCheckpoint(theirs, model))) return undefined;
  const fits = (other: Settings): boolean =>
    (['source', 'pool', 'layer'] as const).every((dial) => other[dial] === settings[dial]);
  return runs.find((run) => run.steering?.delta && fits(run.settings))?.steering;
}

export function isCarried({ delta }: Steering): boolean {
  const { runs = [] } = useReceived.getState().received?.scene ?? {};
  return delta !== undefined && runs.some(({ steering }) => steering?.delta === delta);
}
