import { startModels } from './model.ts';
import { useQuestion } from './question.ts';
import { fetchFirstScreen } from './recording.ts';
import { showRuns, useRuns } from './runs.ts';
import { useSettingsFit } from './settings.ts';
import { followPage, openAddress } from './share/address.ts';
import { createTask } from './task.ts';

export const startTask = createTask();

/** Fetches what the first screen shows. */
export function startPage(): Promise<void> {
  const record = async (): Promise<void> => {
    if (await openAddress()) return;
    const { runs } = await fetchFirstScreen();
    // On a slow network, the user may have got there first.
    if (useRuns.getState().origin || useQuestion.getState().question !== '') return;
    showRuns(runs);
    // Nobody chose this recording, so its source of Δ gives way to a model's trigger.
    useSettingsFit.setState({ sourcePinned: false });
  };
  return startTask.start(async () => {
    await Promise.all([startModels(), record().finally(followPage)]);
  });
}
