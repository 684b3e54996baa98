import { startModels } from './model.ts';
import { fetchPublicText } from './public-file.ts';
import { parseRecording } from './recording.ts';
import { showRecording } from './runs.ts';
import { createTask } from './task.ts';

export const startTask = createTask();

/** Fetches what the first screen shows. */
export function startPage(): Promise<void> {
  const record = async (): Promise<void> =>
    showRecording(parseRecording(await fetchPublicText('models/first-screen.json')));
  return startTask.start(async () => {
    await Promise.all([startModels(), record()]);
  });
}
