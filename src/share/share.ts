/** What a link or a case needs beyond its format: a faithful replay, and what its receiver must have. */
import { isCommit, type ModelInfo } from '../core/model-info.ts';
import type { Run } from '../core/run.ts';
import type { Settings } from '../core/settings.ts';
import { methodOf } from '../methods/table.ts';
import { replay, wholeDraft } from '../utd/replay.ts';
import { packScene, type Scene, type Snapshot, unpackScene } from './snapshot.ts';

function firingPoints({ runs, settings }: Scene): string {
  const firing = (run: Run): unknown =>
    [run.settings, settings].map((rule) => replay(wholeDraft(run)!, rule).firedAt);
  return runs
    .filter((run) => methodOf(run.settings).gated)
    .map(firing)
    .join();
}

/** Rounds the signals, unless that would make a draft fire elsewhere. */
export function snapshotOf(scene: Scene): Snapshot {
  const rounded = packScene(scene);
  return firingPoints(unpackScene(rounded)) === firingPoints(scene) ? rounded : packScene(scene, true);
}

export function localModelFiles({ name, revision, adapter, adapterName }: ModelInfo): string[] {
  return [
    ...(isCommit(revision) ? [] : [`the model ${name} (hash ${revision})`]),
    ...(adapter && !isCommit(adapter) ? [`the adapter ${adapterName} (hash ${adapter})`] : []),
  ];
}

/** What a rerun needs that neither the scene nor the hub has. */
export function neededFiles({ model, runs, settings }: Scene): string[] {
  const lacksDelta = (run: Run): boolean =>
    run.settings.layer === settings.layer && !!run.steering?.norm && !run.steering.delta;
  const file = { trigger: 'the trigger', vector: 'the control vector' }[settings.source as string];
  const plugins = new Set(settings.plugins?.map((entry) => `the plug-in ${entry.file} (hash ${entry.hash})`));
  return [
    ...(model ? localModelFiles(model) : []),
    ...(file && runs.some(lacksDelta) ? [file] : []),
    ...plugins,
  ];
}

/** The tab that shows a method's runs. Cases shows those that have none of their own. */
export function tabFor(settings: Settings): string {
  const { gated, critiques, steers } = methodOf(settings);
  if (settings.plugins) return 'cases';
  return gated && critiques ? 'deliberate' : steers ? 'steer' : 'cases';
}
