/** Presentation mode: a case is revealed step by step, and the next one follows. */
import type { Run } from '../../core/run.ts';
import type { Settings } from '../../core/settings.ts';
import { follows } from '../../methods/identity.ts';
import { methodOf } from '../../methods/table.ts';
import type { StoredCase } from '../../share/cases/store.ts';
import { repeats } from '../../share/compare.ts';
import { deltaIn, type Scene } from '../../share/snapshot.ts';
import { choose, type Opening, shown } from '../document/store.ts';
import { useView } from '../view.ts';
import { neighboursOf, openCase } from './store.ts';

/** What a presentation shows at one press of a key. */
export interface Step {
  shows: 'question' | 'first' | 'second' | 'note';
  alpha?: number;
}

/** Whether a case is shown as a steered answer beside the plain one. A plug-in's case is shown phase by phase. */
export function isSteeringCase(settings: Settings): boolean {
  const { steers = false, gated } = methodOf(settings);
  return steers && !gated && !settings.plugins;
}

/** The run that a case's own settings name. */
export function mainRun(scene: Scene): Run {
  const recipe = { settings: scene.settings, file: deltaIn(scene).file };
  return scene.runs.find((run) => repeats(run, recipe)) ?? scene.runs[0]!;
}

/** The steered runs that differ from a case's own settings in layer and α at most. */
export function gridOf(scene: Scene): Run[] {
  const recipe = { settings: scene.settings, file: deltaIn(scene).file };
  return isSteeringCase(scene.settings)
    ? scene.runs.filter((run) => follows(run, recipe, 'layer', 'alpha'))
    : [];
}

/** A steering case goes from the least α out to its own, at its own layer. */
export function stepsOf(scene: Scene, hasNote: boolean): Step[] {
  const { layer, alpha: own } = scene.settings;
  const alphas = gridOf(scene)
    .filter(
      ({ settings }) => settings.layer === layer && settings.alpha / own > 0 && settings.alpha / own <= 1,
    )
    .map(({ settings }) => settings.alpha)
    .sort((a, b) => Math.abs(a) - Math.abs(b));
  const hasSecond = isSteeringCase(scene.settings) || scene.runs.some(({ phases }) => phases.length > 1);
  const seconds: Step[] =
    alphas.length > 0
      ? alphas.map((alpha) => ({ shows: 'second', alpha }))
      : hasSecond
        ? [{ shows: 'second' }]
        : [];
  return [
    { shows: 'question' },
    { shows: 'first' },
    ...seconds,
    ...(hasNote ? [{ shows: 'note' } as const] : []),
  ];
}

export function talkSteps({ scene, link }: Opening): Step[] {
  return stepsOf(scene, !!link.caption?.note);
}

function goTo(step: number): void {
  const opening = shown().opening!;
  const { layer, alpha } = opening.scene.settings;
  choose({ layer, alpha: talkSteps(opening)[step]!.alpha ?? alpha });
  useView.setState({ talkStep: step });
}

/** Starts on the given case, or on the open one. */
export function present(entry?: StoredCase): void {
  if (entry) openCase(entry);
  goTo(0);
}

export function endTalk(): void {
  useView.setState({ talkStep: undefined });
}

export function stepTalk(by: 1 | -1): void {
  const stepCount = (): number => talkSteps(shown().opening!).length;
  const step = useView.getState().talkStep! + by;
  if (step >= 0 && step < stepCount()) return goTo(step);
  const { caseId } = shown().opening!.link;
  const list = neighboursOf(caseId);
  const next = list[list.findIndex(({ id }) => id === caseId) + by];
  if (!next) return;
  openCase(next);
  goTo(by === 1 ? 0 : stepCount() - 1);
}
