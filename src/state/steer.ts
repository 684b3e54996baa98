/** The Steer tab's runs: the baselines, the steered answers and the layer × α grid. */
import { cross } from 'd3-array';
import type { Run } from '../core/run.ts';
import type { MethodSetting, Settings } from '../core/settings.ts';
import { sleep } from '../io/sleep.ts';
import { follows, isSameSubject } from '../methods/identity.ts';
import { TRAIT_SETTINGS } from '../methods/table.ts';
import { availableLayers, type ControlVector, nearestLayer } from '../steering/control-vector.ts';
import { answerCells, defaultGrid, type GridModel } from '../steering/grid.ts';
import type { Choices } from './document/preferences.ts';
import {
  choose,
  type DocumentStore,
  onDocumentChange,
  type PageDocument,
  shown,
  shownDocument,
  type Slot,
} from './document/store.ts';
import { advised, ask, carriedSteering, isComplete, isCurrent, runWith } from './runs.ts';
import { steeringMethod, steersIfUnsure } from './settings.ts';
import { type DeltaSpec, deltaOf, isReady, rivalDelta } from './sources.ts';
import { fileOf, useTriggers } from './triggers.ts';
import { useView } from './view.ts';

/** A slider passes many values on its way, and only the one where it rests is worth a run. */
export const rest = (): Promise<void> => sleep(150);

/** The methods that run beside the steered answer, by the role that finds their runs. */
const BASELINES = [
  ['baseline', 'vanilla'],
  ['waits', 'wait'],
] as const;

/** The runs that steer with `delta` as `wanted` says, except perhaps in the settings that are `free`. */
export function steeredRuns(
  runs: (Run | undefined)[],
  wanted: Settings,
  { source, file }: DeltaSpec,
  ...free: MethodSetting[]
): Run[] {
  const recipe = { settings: { ...wanted, source, method: steeringMethod(wanted) }, file };
  return runs.filter((run): run is Run => run !== undefined && follows(run, recipe, ...free));
}

/** Whether a run could start with this Δ: at α = 0 it reads none, and a link may have brought it along. */
export async function canSteer(
  document: PageDocument,
  settings: Settings,
  delta: DeltaSpec,
  signal: AbortSignal,
): Promise<boolean> {
  const needsNoFile = settings.alpha === 0 || carriedSteering(document, { settings, file: delta.file });
  return Boolean(needsNoFile) || isReady(delta, signal);
}

/** Answers with this Δ, unless the document has that answer or Δ lacks its file or encoder. */
async function askSteered(
  document: DocumentStore,
  delta: DeltaSpec,
  slot: Slot,
  signal: AbortSignal,
  dials: Partial<Settings> = {},
): Promise<void> {
  const change = { ...dials, source: delta.source };
  const wanted = (): Settings => ({ ...document.getState().settings, ...change });
  if (!(await canSteer(document.getState(), wanted(), delta, signal))) return;
  signal.throwIfAborted();
  const now = document.getState();
  const [known] = steeredRuns(now.runs, wanted(), delta);
  if (isCurrent(now) && (slot === 'grid' ? known : isComplete(now, known))) return;
  await ask(document, steeringMethod(wanted()), { slot, signal, change, delta });
}

function steer(document: DocumentStore, restFirst: boolean): void {
  const { tasks, runs, settings } = document.getState();
  for (const [task, slot, deltaIn] of [
    [tasks.steer, 'steered', deltaOf],
    [tasks.rival, 'rival', rivalDelta],
  ] as const) {
    const first = deltaIn(document.getState());
    if (restFirst && (!first || isComplete(document.getState(), steeredRuns(runs, settings, first)[0])))
      task.cancel();
    else
      void task.start(async ({ signal }) => {
        if (restFirst) await rest();
        await advised(document);
        const delta = deltaIn(document.getState());
        if (delta) await askSteered(document, delta, slot, signal);
      });
  }
}

/** Answers every way, leaving out what is on screen already. */
export function runSteer(document: DocumentStore): void {
  const now = document.getState();
  const known = isCurrent(now) ? now.runs : [];
  const missing = BASELINES.filter(([role]) => !isComplete(now, runWith(known, role)));
  void now.tasks.baselines.start(async ({ signal }) => {
    await Promise.all(missing.map(([slot, method]) => ask(document, method, { slot, signal })));
  });
  steer(document, false);
}

export function stopSteer(): void {
  for (const name of ['baselines', 'steer', 'rival'] as const) shown().tasks[name].cancel();
}

/** Once this question has been answered here, the steered answers follow what is chosen. */
export function followDials(): void {
  const { tasks, runs } = shown();
  const begun = tasks.baselines.useState.getState().running || runWith(runs, 'baseline');
  if (isCurrent(shown()) && begun && useView.getState().tab === 'steer') steer(shownDocument(), true);
  else for (const task of [tasks.steer, tasks.rival]) task.cancel();
}

export function turnDials(change: Choices): void {
  choose(change);
  followDials();
}

export function chooseVector(vector: ControlVector): void {
  const { choices, settings } = shown();
  // A file holds its strength, as one saved from here does, so α = 1 steers as the file says, and a GGUF at all its layers.
  const isNew = choices.vector?.hash !== vector.hash || deltaOf(shown()).origin !== 'vector';
  const layers = vector.isWhole && vector.directions.size > 1 ? availableLayers(0, vector) : undefined;
  const start = { source: 'vector', alpha: 1, layer: nearestLayer(settings.layer, vector), layers } as const;
  turnDials({ vector: fileOf(vector), ...(isNew && start) });
}

/** Steers with a vector that is new to this browser. False where there was no room to keep it. */
export async function addVector(vector: ControlVector): Promise<boolean> {
  const isKept = await (await import('./files/recent.ts')).keepRecent('vectors', vector);
  useTriggers.setState(({ vectors }) => ({
    vectors: [vector, ...vectors.filter(({ hash }) => hash !== vector.hash)],
  }));
  chooseVector(vector);
  return isKept;
}

/** Cells that are known cost nothing, so a stopped grid resumes. */
export function fillGrid(model: GridModel): Promise<void> {
  const [document, now] = [shownDocument(), shown()];
  return now.tasks.grid.start(async (watch) => {
    const delta = deltaOf(now);
    const { pool, positions } = now.settings;
    if (!isCurrent(now) || !runWith(now.runs, 'baseline'))
      await ask(document, 'vanilla', { slot: 'grid', signal: watch.signal });
    const { layers, alphas } = defaultGrid(model, delta.vector);
    await answerCells(
      cross(layers, alphas, (layer, alpha) => ({
        layer,
        layers: undefined,
        alpha,
        pool,
        positions,
        method: 'steer',
        belief: false,
      })),
      (dials, signal) => askSteered(document, delta, 'grid', signal, dials),
      watch,
    );
  });
}

onDocumentChange((document, now, before) => {
  if (now.settings === before.settings && now.question === before.question) return;
  // The cells still to come would answer something else.
  if (now.tasks.grid.useState.getState().running && !isSameSubject(now, before)) now.tasks.grid.cancel();
  // The gate's controls are Deliberate's, where they cost no run, so they don't call `turnDials`.
  const gate = [...TRAIT_SETTINGS.gated, 'signal'] as const;
  const moved = gate.some((dial) => now.settings[dial] !== before.settings[dial]);
  if (moved && steersIfUnsure(now.settings) && document === shownDocument()) followDials();
});
