import { startModels } from './model.ts';
import { useQuestion } from './question.ts';
import { fetchFirstScreen } from './recording.ts';
import { showRuns, useRuns } from './runs.ts';
import { useSettingsFit } from './settings.ts';
import { followPage, openAddress } from './share/address.ts';
import { createTask } from './task.ts';

export const startTask = createTask();

function showExample(runs: Parameters<typeof showRuns>[0]): void {
  showRuns(runs);
  // Nobody chose this recording's settings, so its source of Δ gives way to a model's trigger.
  useSettingsFit.setState({ sourcePinned: false });
}

/** Brings the first screen back, once a case or a link has replaced it. */
export function showFirstScreen(): Promise<void> {
  return startTask.start(async () => showExample((await fetchFirstScreen()).runs));
}

/** Fetches what the first screen shows. */
export function startPage(): Promise<void> {
  const record = async (): Promise<void> => {
    if (await openAddress()) return;
    const { runs } = await fetchFirstScreen();
    // On a slow network, the user may have got there first.
    if (useRuns.getState().origin || useQuestion.getState().question !== '') return;
    showExample(runs);
  };
  return startTask.start(async () => {
    await Promise.all([startModels(), record().finally(followPage)]);
  });
}
