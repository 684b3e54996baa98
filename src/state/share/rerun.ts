/** Repeats a link's or a case's runs on this device. */
import type { ModelInfo } from '../../core/model-info.ts';
import { WEIGHTS } from '../../core/model-info.ts';
import { METHOD_INFO } from '../../experiments/settings.ts';
import { localModelFiles } from '../../experiments/share.ts';
import type { ModelChoice } from '../../worker/model-choice.ts';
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
      ask(method, signal, METHOD_INFO[method].steers ? steeringInputs() : {}),
      method === 'steer' && ask('vanilla', signal),
    ]);
  });
}

export function isSameModel(a: ModelInfo, b: ModelInfo | undefined): boolean {
  return a.revision === b?.revision && a.weights === b.weights && a.adapter === b.adapter;
}

/** Undefined where the hub can't give this model. */
export function choiceFor(model: ModelInfo): ModelChoice | undefined {
  if (localModelFiles(model).length > 0) return undefined;
  const { name, revision, adapter, adapterName, backend } = model;
  return {
    id: name,
    revision,
    adapter: adapter && adapterName ? { id: adapterName, revision: adapter } : undefined,
    // A file that is quantized already keeps its own type, unless it ran "as f32".
    weights: WEIGHTS.find((known) => model.weights.endsWith(known)) ?? 'q8',
    backend: backend === 'wasm' ? 'wasm' : 'auto',
  };
}
