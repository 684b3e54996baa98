/** Fits a trigger on the picked pairs, and shows one trigger's card. */
import { create } from 'zustand';
import { DEFAULT_ENCODER } from '../../models/bert-checkpoint.ts';
import { offerUndo } from '../stored-work.ts';
import { createTask } from '../task.ts';
import { refreshTriggers } from '../triggers.ts';
import { runJob } from '../worker-client.ts';
import { queueFileWork } from './pairs.ts';

interface FitState {
  encoder: string;
  /** What the encoder would download. No fit is offered until this is known. */
  bytes?: number;
  share: number;
  /** The place of the trigger on screen, and the notes of its fit. */
  shown?: string;
  notes: string[];
  /** The last fit's trigger, where the browser had no room for it. */
  unsaved?: File;
}

export const useFit = create<FitState>(() => ({ encoder: DEFAULT_ENCODER, share: 1, notes: [] }));

export const fitTask = createTask();
export const encoderSizeTask = createTask();

/** Looks up the size, and downloads no weights. */
export function chooseEncoder(encoder = useFit.getState().encoder): Promise<void> {
  useFit.setState({ encoder, bytes: undefined });
  return encoderSizeTask.start(async (watch) =>
    useFit.setState({ bytes: await runJob('encoderSize', encoder, watch) }),
  );
}

export function showTrigger(shown: string, notes: string[] = []): void {
  useFit.setState({ shown, notes });
}

export async function fit(folders: string[]): Promise<void> {
  const { encoder, share } = useFit.getState();
  await fitTask.start(async (watch) => {
    const fitted = await runJob('fit', { folders, encoder, share }, watch);
    useFit.setState({ unsaved: 'unsaved' in fitted ? fitted.unsaved : undefined });
    if ('unsaved' in fitted) return;
    await refreshTriggers();
    showTrigger(fitted.trigger.place, fitted.notes);
  });
  if (useFit.getState().bytes) await chooseEncoder();
}

export function removeTrigger(place: string, name: string): Promise<void> {
  return queueFileWork(async () => {
    offerUndo({ kind: 'triggers', name, bin: await runJob('removeTrigger', place) });
    await refreshTriggers();
  });
}
