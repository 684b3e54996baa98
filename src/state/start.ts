import './calibration.ts';
import './gpu-fallback.ts';
import { startModels } from './model.ts';
import { showRecording } from './recording.ts';
import { startHistory } from './share/history.ts';
import { createTask } from './task.ts';

export const startTask = createTask();

let resumed: Promise<void> | undefined;

/** Fetches what the first screen shows. It can be tried again. */
export function startPage(): Promise<void> {
  return startTask.start(async () => {
    await Promise.all([startModels(), (resumed ??= startHistory()).then(showRecording)]);
  });
}
