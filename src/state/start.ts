import { startModels } from './model.ts';
import { fetchPublicText } from '../worker/public-file.ts';
import { useQuestion } from './question.ts';
import { FIRST_SCREEN, parseRecording } from './recording.ts';
import { showRuns, useRuns } from './runs.ts';
import { useSettingsFit } from './settings.ts';
import { createTask } from './task.ts';

export const startTask = createTask();

/** Fetches what the first screen shows. */
export function startPage(): Promise<void> {
  const record = async (): Promise<void> => {
    const { runs } = parseRecording(await fetchPublicText(FIRST_SCREEN, document.baseURI));
    // On a slow network, the user may have got there first.
    if (useRuns.getState().origin || useQuestion.getState().question !== '') return;
    showRuns(runs);
    // Nobody chose this recording, so its source of Δ gives way to a model's trigger.
    useSettingsFit.setState({ sourcePinned: false });
  };
  return startTask.start(async () => {
    await Promise.all([startModels(), record()]);
  });
}
