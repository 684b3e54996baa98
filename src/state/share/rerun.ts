/** Repeats a link's or a case's runs on this device. */
import { methodOf } from '../../methods/table.ts';
import { isSteeringCase } from '../cases/talk.ts';
import { critiquesIfUnsure, deliberate } from '../deliberate.ts';
import { ask } from '../runs.ts';
import { steeringInputs } from '../sources.ts';
import { runSteer } from '../steer.ts';
import { createTask } from '../task.ts';
import { useView } from '../view.ts';
import { currentReceived } from './received.ts';

export const rerunTask = createTask();

export function rerun(): void {
  const settings = currentReceived()?.scene.settings;
  const { tab } = useView.getState();
  if (tab === 'steer') return runSteer();
  if (tab === 'deliberate' || (settings && critiquesIfUnsure(settings))) return deliberate();
  if (!settings) return;
  void rerunTask.start(async ({ signal }) => {
    await Promise.all([
      ask(settings.method, 'case', signal, methodOf(settings).steers ? steeringInputs() : {}),
      isSteeringCase(settings) && ask('vanilla', 'baseline', signal),
    ]);
  });
}
