import type { Run } from '../core/run.ts';
import type { Method, Settings } from '../core/settings.ts';
import { checkVectorFits } from '../steering/control-vector.ts';
import { useModel } from './model.ts';
import { ask, isCurrent, useRuns } from './runs.ts';
import { changeSettings, useSettings } from './settings.ts';
import { steeringInputs, useVector } from './sources.ts';
import { createTask } from './task.ts';
import { runJob } from './worker-client.ts';

/** A slider passes many values on its way, and only the one where it rests is worth a run. */
const REST_MILLISECONDS = 150;

const DIALS = ['source', 'pool', 'layer', 'alpha', 'positions'] as const;
export type Dials = Pick<Settings, (typeof DIALS)[number]>;

export { useVector };

export const baselinesTask = createTask();
export const steerTask = createTask();
export const vectorTask = createTask();

/** The steered runs that agree with `dials`, except perhaps in those that are `free`. */
export function steeredRuns(runs: Run[], dials: Dials, ...free: (keyof Dials)[]): Run[] {
  const fixed = DIALS.filter((dial) => !free.includes(dial));
  return runs.filter(
    ({ settings }) => settings.method === 'steer' && fixed.every((dial) => settings[dial] === dials[dial]),
  );
}

export function runOf(runs: Run[], method: Method): Run | undefined {
  return runs.find(({ settings }) => settings.method === method);
}

function steer(restFirst: boolean): void {
  steerTask.cancel();
  const settings = useSettings.getState();
  const vector = settings.source === 'vector' ? useVector.getState().vector : undefined;
  if (settings.source === 'vector' && !vector) return;
  if (isCurrent() && steeredRuns(useRuns.getState().runs, settings).length > 0) return;
  void steerTask.start(async ({ signal }) => {
    if (restFirst) await new Promise((resolve) => setTimeout(resolve, REST_MILLISECONDS));
    signal.throwIfAborted();
    await ask('steer', signal, steeringInputs());
  });
}

/** Answers three ways, leaving out what is on screen already. */
export function runSteer(): void {
  const known = isCurrent() ? useRuns.getState().runs : [];
  const missing = (['vanilla', 'wait'] as const).filter((method) => !runOf(known, method));
  void baselinesTask.start(async ({ signal }) => {
    await Promise.all(missing.map((method) => ask(method, signal)));
  });
  steer(false);
}

export function stopSteer(): void {
  baselinesTask.cancel();
  steerTask.cancel();
}

/** Once this question has been answered here, the steered answer follows the dials. */
export function turnDials(change: Partial<Dials>): void {
  changeSettings(change);
  const begun = baselinesTask.useState.getState().running || runOf(useRuns.getState().runs, 'vanilla');
  if (isCurrent() && begun) steer(true);
  else steerTask.cancel();
}

export function openVector(file: File): Promise<void> {
  return vectorTask.start(async ({ signal }) => {
    const vector = await runJob('vector', file, { signal });
    const model = useModel.getState().info;
    if (model) checkVectorFits(vector, model);
    useVector.setState({ vector });
    const otherSource = ({ settings }: Run): boolean =>
      settings.method !== 'steer' || settings.source !== 'vector';
    useRuns.setState(({ runs }) => ({ runs: runs.filter(otherSource) }));
    turnDials({ source: 'vector' });
  });
}
