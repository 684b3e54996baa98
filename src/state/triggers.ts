/** The triggers and control vectors in this browser, and the encoders that the triggers need. */
import { differenceBy } from 'es-toolkit/array';
import { create } from 'zustand';
import type { ModelInfo } from '../core/model-info.ts';
import type { DeltaFile } from '../methods/identity.ts';
import type { ControlVector } from '../steering/control-vector.ts';
import { fitsShape } from '../steering/trigger/card.ts';
import type { TriggerList } from '../worker/jobs/triggers.ts';
import type { ListedTrigger } from '../worker/trigger-store.ts';
import { type DocumentStore, ownDocument, runnerOf, update } from './document/store.ts';
import { useModel } from './model.ts';
import { keepCurrent } from './stored-work.ts';
import { createTask } from './task.ts';
import { useView } from './view.ts';
import { runJob } from './worker-client.ts';

interface TriggersState extends TriggerList {
  /** The control vectors that were opened last. */
  vectors: ControlVector[];
  /** By place: what a trigger's encoder would still download. Absent until it is looked up. */
  missing: Record<string, number>;
}

export const useTriggers = create<TriggersState>(() => ({
  triggers: [],
  unreadable: [],
  vectors: [],
  missing: {},
}));

export const listTask = createTask();
export const encoderTask = createTask();

export const fileOf = ({ name, hash }: DeltaFile): DeltaFile => ({ name, hash });

export function fitting(triggers: ListedTrigger[], model?: ModelInfo): ListedTrigger[] {
  return triggers.filter(({ card }) => !model || fitsShape(card, model));
}

/** Until one is chosen, a document steers with the first trigger that was made for its model. */
function advise(document?: DocumentStore): void {
  const model = document && runnerOf(document.getState());
  if (!model) return;
  const found = fitting(useTriggers.getState().triggers, model).find(
    ({ card }) => card.model.name === model.name,
  );
  update(document, { advice: { ...document.getState().advice, trigger: found && fileOf(found) } });
}

export function refreshTriggers(): Promise<void> {
  return listTask.start(async ({ signal }) => {
    const model = useModel.getState().info;
    const [list, kept] = await Promise.all([
      runJob('listTriggers', { model: model?.name, site: document.baseURI }, { signal }),
      import('./files/recent.ts').then(({ listRecent }) => listRecent('vectors')),
    ]);
    signal.throwIfAborted();
    // One that there was no room to keep lasts as long as the tab.
    const unkept = differenceBy(useTriggers.getState().vectors, kept, ({ hash }) => hash);
    useTriggers.setState({ ...list, vectors: [...unkept, ...kept], missing: {} });
    [ownDocument, useView.getState().opened].forEach(advise);
  });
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
useView.subscribe(({ opened }, before) => opened !== before.opened && advise(opened));
keepCurrent('triggers', refreshTriggers);
