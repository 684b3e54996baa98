/** Repeats a link's or a case's runs on this device. */
import { methodOf } from '../../methods/table.ts';
import { deliberate } from '../deliberate.ts';
import { ask } from '../runs.ts';
import { steeringInputs } from '../sources.ts';
import { runSteer } from '../steer.ts';
import { createTask } from '../task.ts';
import { useView } from '../view.ts';
import { currentReceived } from './received.ts';

export const rerunTask = createTask();

export function rerun(): void {
  const method = currentReceived()?.scene.settings.method;
  const { tab } = useView.getState();
  if (tab === 'steer') return runSteer();
  if (tab === 'deliberate' || method === 'utd') return deliberate();
  if (!method) return;
  void rerunTask.start(async ({ signal }) => {
    await Promise.all([
      ask(method, signal, methodOf({ method }).steers ? steeringInputs() : {}),
      method === 'steer' && ask('vanilla', signal),
    ]);
  });
}
