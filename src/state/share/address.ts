/** Keeps the address bar and the page in step. The work is in history.ts, which loads when first needed. */
import { useQuestion } from '../question.ts';
import { useRuns } from '../runs.ts';
import { useSettings } from '../settings.ts';
import { createTask } from '../task.ts';
import { useView } from '../view.ts';
import { useReceived } from './received.ts';

/** A drag or a burst of typing makes one entry. Browsers also limit how often history may be written. */
const REST_MILLISECONDS = 300;

/** Opens a link or a dropped file, and holds the reason if that fails. */
export const openTask = createTask();

let timer: ReturnType<typeof setTimeout> | undefined;
let following = false;

function recordAfter(milliseconds: number): void {
  if (!following || openTask.useState.getState().running) return;
  clearTimeout(timer);
  timer = setTimeout(() => {
    // A page that can't write its address still works.
    import('./history.ts').then(({ record }) => record()).catch(console.warn);
  }, milliseconds);
}

export function noteChange(): void {
  recordAfter(REST_MILLISECONDS);
}

function restore(): Promise<void> {
  clearTimeout(timer);
  return openTask.start(async ({ signal }) => (await import('./history.ts')).restore(signal));
}

/** Shows what the address names. False where it names nothing that can be shown. */
export async function openAddress(): Promise<boolean> {
  if (location.hash === '' && !history.state) return false;
  await restore();
  return !openTask.useState.getState().failure;
}

/** From here on, changes are the user's. */
export function followPage(): void {
  following = true;
}

addEventListener('popstate', () => void restore());
useSettings.subscribe(noteChange);
useQuestion.subscribe(noteChange);
useReceived.subscribe(noteChange);
useRuns.subscribe(({ runs }, before) => runs !== before.runs && noteChange());
useView.subscribe(
  ({ tab, caseOpen }, before) => (tab !== before.tab || caseOpen !== before.caseOpen) && recordAfter(0),
);
