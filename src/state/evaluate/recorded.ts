/** The log that ships with the app. It is never among the user's logs. */
import { create } from 'zustand';
import type { Study } from '../../eval/study.ts';
import { createTask } from '../task.ts';
import { runJob } from '../worker-client.ts';

export const RECORDED_LOG = 'models/logs/three-questions.jsonl';

export const useRecorded = create<{ study?: Study }>(() => ({}));

/** Its failure is not shown: the tab is whole without this log. */
const recordedTask = createTask();

export function fetchRecorded(): Promise<void> {
  return recordedTask.start(async ({ signal }) => {
    if (useRecorded.getState().study) return;
    const study = await runJob('fetchLog', { path: RECORDED_LOG, site: document.baseURI }, { signal });
    useRecorded.setState({ study });
  });
}
