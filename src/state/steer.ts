/** The Steer tab's runs: the baselines, the steered answers and the layer × α grid. */
import { cross } from 'd3-array';
import { create } from 'zustand';
import type { Run } from '../core/run.ts';
import { type MethodSetting, type Settings, sharedSettings, type Source } from '../core/settings.ts';
import { methodOf, TRAIT_SETTINGS } from '../methods/table.ts';
import { checkVectorFits, nearestLayer } from '../steering/control-vector.ts';
import { answerCells, defaultGrid, type GridModel } from '../steering/grid.ts';
import { checkTriggerFits } from '../steering/trigger/card.ts';
import { calibrationLookedUp } from './calibration.ts';
import { useModel } from './model.ts';
import { useQuestion } from './question.ts';
import { ask, isCurrent, runWith, type Slot, useRuns } from './runs.ts';
import {
  changeSettings,
  type PageSettings,
  steeringMethod,
  steersIfUnsure,
  useSettings,
  useSettingsFit,
} from './settings.ts';
import { carriedSteering } from './share/received.ts';
import { type DeltaSpec, deltaOf, usesDelta, isReady, steeringInputs, useVector } from './sources.ts';
import { createTask, type Task } from './task.ts';
import { fitting, refreshTriggers, triggersListed, useTriggers } from './triggers.ts';
import { useView } from './view.ts';
import { runJob } from './worker-client.ts';

/** A slider passes many values on its way, and only the one where it rests is worth a run. */
const REST_MILLISECONDS = 150;

/** The methods that run beside the steered answer, by the role that finds their runs. */
const BASELINES = [
  ['baseline', 'vanilla'],
  ['waits', 'wait'],
] as const;

/** The second source of Δ, whose answer stands beside the steered one. `trigger` is a place. */
export const useRival = create<{ source?: Source; trigger?: string }>(() => ({}));

export const baselinesTask = createTask();
export const steerTask = createTask();
export const rivalTask = createTask();
/** Opens a trigger or a control vector. */
export const fileTask = createTask();

/** The settings that tell a method's runs on screen apart. A source goes by its file, and all runs share the protocol. */
function dialsOf(settings: Settings): MethodSetting[] {
  return methodOf(settings).reads.filter((name) => name !== 'source' && name !== 'protocol');
}

/** The runs that steer with `delta` as `wanted` says, except perhaps in the dials that are `free`. */
export function steeredRuns(
  runs: (Run | undefined)[],
  wanted: Settings,
  delta: DeltaSpec,
  ...free: MethodSetting[]
): Run[] {
  const method = steeringMethod(wanted);
  const fixed = dialsOf({ ...wanted, method }).filter((dial) => !free.includes(dial));
  // A recording's trigger or vector is not here, so its runs are matched by source alone.
  const isRecorded = useRuns.getState().origin?.recorded;
  return runs.filter(
    (run): run is Run =>
      run?.settings.method === method &&
      fixed.every((dial) => run.settings[dial] === wanted[dial]) &&
      (isRecorded ? run.settings.source === delta.source : usesDelta(run, delta)),
  );
}

/** The Δ to compare with. Undefined where none is chosen, or where it would only repeat the steered answer. */
export function rivalDelta(): DeltaSpec | undefined {
  const { source, trigger: place } = useRival.getState();
  const trigger = useTriggers.getState().triggers.find((listed) => listed.place === place);
  if (!source || (place && !trigger)) return undefined;
  const [delta, own] = [deltaOf(source, trigger), deltaOf()];
  return delta.source === own.source && delta.trigger?.place === own.trigger?.place ? undefined : delta;
}

/** Answers with this Δ, unless that answer is on screen or Δ lacks its file or encoder. */
async function askSteered(
  delta: DeltaSpec,
  slot: Slot,
  signal: AbortSignal,
  dials: Partial<Settings> = {},
): Promise<void> {
  const change = { ...dials, source: delta.source };
  const carried = carriedSteering({ ...useSettings.getState(), ...change }, useModel.getState().info);
  if (!carried && !(await isReady(delta, signal))) return;
  signal.throwIfAborted();
  const settings = { ...useSettings.getState(), ...change };
  if (isCurrent() && steeredRuns(useRuns.getState().runs, settings, delta).length > 0) return;
  await ask(steeringMethod(settings), slot, signal, { ...steeringInputs(delta), change });
}

function steer(restFirst: boolean): void {
  const needsNoRun = (delta: DeltaSpec | undefined): boolean =>
    !delta || steeredRuns(useRuns.getState().runs, useSettings.getState(), delta).length > 0;
  const start = (task: Task, slot: Slot, currentDelta: () => DeltaSpec | undefined): void => {
    if (restFirst && needsNoRun(currentDelta())) return task.cancel();
    void task.start(async ({ signal }) => {
      if (restFirst) await new Promise((resolve) => setTimeout(resolve, REST_MILLISECONDS));
      await Promise.all([triggersListed(), calibrationLookedUp()]);
      const delta = currentDelta();
      if (delta) await askSteered(delta, slot, signal);
    });
  };
  start(steerTask, 'steered', deltaOf);
  start(rivalTask, 'rival', rivalDelta);
}

/** Answers every way, leaving out what is on screen already. */
export function runSteer(): void {
  const known = isCurrent() ? useRuns.getState().runs : [];
  const missing = BASELINES.filter(([role]) => !runWith(known, role));
  void baselinesTask.start(async ({ signal }) => {
    await Promise.all(missing.map(([role, method]) => ask(method, role, signal)));
  });
  steer(false);
}

export function stopSteer(): void {
  for (const task of [baselinesTask, steerTask, rivalTask]) task.cancel();
}

/** Once this question has been answered here, the steered answers follow what is chosen. */
export function followDials(): void {
  const begun = baselinesTask.useState.getState().running || runWith(useRuns.getState().runs, 'baseline');
  if (isCurrent() && begun && useView.getState().tab === 'steer') steer(true);
  else for (const task of [steerTask, rivalTask]) task.cancel();
}

export function turnDials(change: Partial<PageSettings>): void {
  if (change.source) useSettingsFit.setState({ sourcePinned: true });
  changeSettings(change);
  followDials();
}

// The gate's controls are Deliberate's, where they cost no run, so they don't call `turnDials`.
useSettings.subscribe((settings, before) => {
  const { drafts, gated } = TRAIT_SETTINGS;
  const gate: MethodSetting[] = [...drafts, ...gated];
  const moved = dialsOf(settings).some((dial) => gate.includes(dial) && settings[dial] !== before[dial]);
  if (moved && steersIfUnsure(settings)) followDials();
});

export function chooseRival(source?: Source, trigger?: string): void {
  useRival.setState({ source, trigger });
  followDials();
}

export function chooseTrigger(place: string): void {
  const usable = fitting(useTriggers.getState().triggers, useModel.getState().info);
  useTriggers.setState({ chosen: usable.find((trigger) => trigger.place === place) });
  turnDials({ source: 'trigger' });
}

export function openVector(file: File): Promise<void> {
  return fileTask.start(async ({ signal }) => {
    const vector = await runJob('vector', file, { signal });
    const model = useModel.getState().info;
    if (model) checkVectorFits(vector, model);
    useVector.setState({ vector });
    // A file holds its strength, as one saved from here does, so α = 1 steers as the file says.
    turnDials({ source: 'vector', alpha: 1, layer: nearestLayer(useSettings.getState().layer, vector) });
  });
}

/** A trigger for another model is kept for that model, and refused for this one. */
export function openTrigger(file: File): Promise<void> {
  return fileTask.start(async (watch) => {
    const trigger = await runJob('importTrigger', file, watch);
    await refreshTriggers();
    const model = useModel.getState().info;
    if (model) checkTriggerFits(trigger, model);
    chooseTrigger(trigger.place);
  });
}

export const gridTask = createTask();

/** Cells that are known cost nothing, so a stopped grid resumes. */
export function fillGrid(model: GridModel): Promise<void> {
  return gridTask.start(async (watch) => {
    const delta = deltaOf();
    const { pool, positions } = useSettings.getState();
    if (!isCurrent() || !runWith(useRuns.getState().runs, 'baseline'))
      await ask('vanilla', 'grid', watch.signal);
    const { layers, alphas } = defaultGrid(model, delta.vector);
    await answerCells(
      cross(layers, alphas, (layer, alpha) => ({ layer, alpha, pool, positions, method: 'steer' })),
      (dials, signal) => askSteered(delta, 'grid', signal, dials),
      watch,
    );
  });
}

// The cells still to come would answer something else.
useQuestion.subscribe(gridTask.cancel);
useSettings.subscribe((now, before) => sharedSettings(now) !== sharedSettings(before) && gridTask.cancel());
