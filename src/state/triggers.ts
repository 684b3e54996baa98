/** The triggers in this browser, and the encoders that they need. */
import { create } from 'zustand';
import type { ModelInfo } from '../core/model-info.ts';
import { fitsShape } from '../steering/trigger/card.ts';
import type { TriggerList } from '../worker/jobs/triggers.ts';
import type { ListedTrigger } from '../worker/trigger-store.ts';
import { useModel } from './model.ts';
import { keepCurrent } from './stored-work.ts';
import { createTask } from './task.ts';
import { runJob } from './worker-client.ts';

interface TriggersState extends TriggerList {
  /** The one that steers when the source is "trigger". It fits the loaded model. */
  chosen?: ListedTrigger;
  /** By place: what a trigger's encoder would still download. Absent until it is looked up. */
  missing: Record<string, number>;
}

export const useTriggers = create<TriggersState>(() => ({ triggers: [], unreadable: [], missing: {} }));

export const listTask = createTask();
export const encoderTask = createTask();

let listed: Promise<void> = Promise.resolve();

/** Resolves once a newly loaded model has had its chance to find a trigger. */
export function triggersListed(): Promise<void> {
  return listed;
}

export function fitting(triggers: ListedTrigger[], model?: ModelInfo): ListedTrigger[] {
  return triggers.filter(({ card }) => !model || fitsShape(card, model));
}

export function refreshTriggers(): Promise<void> {
  return (listed = listTask.start(async ({ signal }) => {
    const model = useModel.getState().info;
    const list = await runJob('listTriggers', { model: model?.name, site: document.baseURI }, { signal });
    const usable = fitting(list.triggers, model);
    const chosen =
      usable.find(({ place }) => place === useTriggers.getState().chosen?.place) ??
      usable.find(({ card }) => card.model.name === model?.name);
    useTriggers.setState({ ...list, chosen, missing: {} });
  }));
}

/** Looks up what the encoder would download, unless that is known. Downloads no weights. */
export async function missingEncoder(place: string, signal: AbortSignal): Promise<number> {
  const bytes =
    useTriggers.getState().missing[place] ?? (await runJob('triggerEncoderSize', place, { signal }));
  useTriggers.setState(({ missing }) => ({ missing: { ...missing, [place]: bytes } }));
  return bytes;
}

/** Starts a download, so call it only from a button that states the size. */
export function downloadEncoder(place: string, onDone?: () => void): Promise<void> {
  return encoderTask.start(async (watch) => {
    await runJob('loadTriggerEncoder', place, watch);
    // Other triggers may share this encoder.
    useTriggers.setState({ missing: { [place]: 0 } });
    onDone?.();
  });
}

useModel.subscribe(({ info }, before) => info && info !== before.info && void refreshTriggers());
keepCurrent('triggers', refreshTriggers);
