import { create } from 'zustand';
import { sharedSettings } from '../core/settings.ts';
import type { Calibration } from '../utd/calibration-store.ts';
import { tauFrom } from '../utd/calibration.ts';
import { useModel } from './model.ts';
import { useSettings, useSettingsFit } from './settings.ts';
import { createTask } from './task.ts';
import { runJob } from './worker-client.ts';

/** The calibration of the loaded model under the page's prompts, where there is one. */
export const useCalibration = create<{ calibration?: Calibration }>(() => ({}));

export const lookUpTask = createTask();
export const calibrateTask = createTask();

let lookedUp: Promise<void> = Promise.resolve();

/** Resolves once τ has had its chance to follow a new model or new prompts. */
export function calibrationLookedUp(): Promise<void> {
  return lookedUp;
}

function follow(): void {
  const { calibration } = useCalibration.getState();
  if (!calibration || useSettingsFit.getState().tauPinned) return;
  const settings = useSettings.getState();
  const { tau } = tauFrom(calibration, settings);
  if (tau !== settings.tau) useSettings.setState({ tau });
}

function lookUp(): void {
  calibrateTask.cancel();
  lookUpTask.cancel();
  useCalibration.setState({ calibration: undefined });
  if (!useModel.getState().info) return;
  lookedUp = lookUpTask.start(async ({ signal }) => {
    useCalibration.setState({
      calibration: await runJob('findCalibration', useSettings.getState(), { signal }),
    });
    follow();
  });
}

useModel.subscribe(({ info }, before) => info !== before.info && lookUp());
useSettings.subscribe((settings, before) =>
  sharedSettings(settings) === sharedSettings(before) ? follow() : lookUp(),
);

export function followCalibration(): void {
  useSettingsFit.setState({ tauPinned: false });
  follow();
}

export function calibrate(): Promise<void> {
  lookUpTask.cancel();
  return calibrateTask.start(async (watch) => {
    useCalibration.setState({ calibration: await runJob('calibrate', useSettings.getState(), watch) });
    followCalibration();
  });
}
