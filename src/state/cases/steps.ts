import type { Run } from '../../core/run.ts';
import type { Scene } from '../../share/snapshot.ts';

/** What a presentation shows at one press of a key. */
export interface Step {
  shows: 'question' | 'first' | 'second' | 'note';
  alpha?: number;
}

/** The steered runs of a case's own source of Δ. */
export function gridOf({ runs, settings }: Scene): Run[] {
  const same = (run: Run): boolean =>
    (['method', 'source', 'pool', 'positions'] as const).every(
      (name) => run.settings[name] === settings[name],
    );
  return settings.method === 'steer' ? runs.filter(same) : [];
}

/** A steering case goes from the least α out to its own, at its own layer. */
export function stepsOf(scene: Scene, hasNote: boolean): Step[] {
  const { method, layer, alpha: own } = scene.settings;
  const alphas = gridOf(scene)
    .filter(
      ({ settings }) => settings.layer === layer && settings.alpha / own > 0 && settings.alpha / own <= 1,
    )
    .map(({ settings }) => settings.alpha)
    .sort((a, b) => Math.abs(a) - Math.abs(b));
  const hasSecond = method === 'steer' || scene.runs.some(({ phases }) => phases.length > 1);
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
