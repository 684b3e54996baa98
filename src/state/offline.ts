/** "Prepare for offline": first what it would download, then the download. */
import { create } from 'zustand';
import type { Watch } from '../core/progress.ts';
import { errorOf } from '../worker/job.ts';
import type { ListedTrigger } from '../worker/trigger-shelf.ts';
import { chooseModel, loadModel, loadTask, sizeTask, useModel } from './model.ts';
import { copyState, type CopyState, storeCopy } from './offline-copy.ts';
import { refreshStorage } from './storage.ts';
import { createTask, type Task } from './task.ts';
import { useTriggers } from './triggers.ts';
import { runJob } from './worker-client.ts';

/** Bytes are those still to download. */
export interface OfflinePlan {
  app: CopyState;
  model: { name: string; bytes: number; loaded: boolean };
  /** A starter is one of the app's files, and any other trigger is stored already. */
  trigger?: ListedTrigger;
  encoderBytes: number;
}

export const useOffline = create<{ plan?: OfflinePlan; ready?: boolean }>(() => ({}));
export const offlineTask = createTask();

function passOnFailure(task: Task): void {
  const { failure } = task.useState.getState();
  if (failure) throw errorOf(failure);
}

async function makePlan({ signal }: Required<Watch>): Promise<OfflinePlan> {
  const app = await copyState();
  const { info } = useModel.getState();
  if (!info) {
    await chooseModel({});
    passOnFailure(sizeTask);
  }
  const { choice, bytes = 0 } = useModel.getState();
  const name = info?.name ?? choice.id;
  const { triggers } = await runJob('listTriggers', { model: name, site: document.baseURI }, { signal });
  const trigger =
    (info && useTriggers.getState().chosen) ?? triggers.find(({ card }) => card.model.name === name);
  return {
    app,
    model: { name, bytes: info ? 0 : bytes, loaded: Boolean(info) },
    trigger,
    encoderBytes: trigger ? await runJob('triggerEncoderSize', trigger.place, { signal }) : 0,
  };
}

export function forgetPlan(): void {
  if (!offlineTask.useState.getState().running) useOffline.setState({}, true);
}

/** Looks up sizes, and downloads no weights. */
export function planOffline(): Promise<void> {
  return offlineTask.start(async (watch) => {
    useOffline.setState({ plan: await makePlan(watch) }, true);
  });
}

export function planBytes({ app, model, encoderBytes }: OfflinePlan): number {
  return (app.missingBytes ?? 0) + model.bytes + encoderBytes;
}

/** Loading the model stores it, and shows that it runs here. */
async function storeModel({ signal, onProgress }: Required<Watch>): Promise<void> {
  const stop = loadTask.useState.subscribe(({ progress }) => progress && onProgress(progress));
  signal.addEventListener('abort', loadTask.cancel);
  await loadModel();
  signal.removeEventListener('abort', loadTask.cancel);
  stop();
  passOnFailure(loadTask);
  if (!useModel.getState().info) throw new DOMException('The load was stopped.', 'AbortError');
}

/** Call it only from a click that states the plan's size. */
export async function prepareOffline({ app, model, trigger }: OfflinePlan): Promise<void> {
  await offlineTask.start(async (watch) => {
    // Firefox asks the user, who may never answer.
    void navigator.storage.persist().then(refreshStorage);
    if (app.stored !== 'current') await storeCopy(watch);
    if (!model.loaded) await storeModel(watch);
    if (trigger) await runJob('loadTriggerEncoder', trigger.place, watch);
    useTriggers.setState({ missing: {} });
    useOffline.setState({ plan: await makePlan(watch), ready: true });
  });
  // What was stored before a failure makes the sizes out of date.
  if (!useOffline.getState().ready) forgetPlan();
  await refreshStorage();
}
