/** What an evaluation or a sweep runs on each question. */
import { cross } from 'd3-array';
import { UserError } from '../core/errors.ts';
import { describeLayers } from '../core/layers.ts';
import type { Settings, Source } from '../core/settings.ts';
import { sortedValues } from '../core/values.ts';
import { methodOf } from '../methods/table.ts';
import { signalOf } from '../utd/signals.ts';
import {
  type Arm,
  DEFAULT_SWEPT,
  type Header,
  MAX_ARMS,
  MAX_GRID_CELLS,
  type ThresholdGrid,
} from './format.ts';

export type Design = Pick<Header, 'settings' | 'arms' | 'plan'>;

export const DEFAULT_WINDOWS = [5, 10, 20];

function unique<T>(items: readonly T[]): T[] {
  return [...new Set(items)];
}

export function checkGridSize(cells: number, most = MAX_GRID_CELLS): void {
  if (cells > most)
    throw new UserError('bad-input', `The grid has ${cells} cells, and the limit is ${most}.`);
}

/** Each method once; those that steer, once for each source of Δ and each of `cells`. */
function armsOf(
  settings: Settings,
  methods: readonly string[],
  sources: readonly Source[],
  cells?: { layer: number; alpha: number }[],
): Arm[] {
  const origins = unique(sources);
  return unique(methods).flatMap((method): Arm[] => {
    if (!methodOf(settings, method).steers) return [{ name: method, method }];
    return origins.flatMap((source) => {
      const name = origins.length > 1 ? `${method} (${source})` : method;
      if (!cells) return [{ name, method, source }];
      return cells.map((cell) => ({
        name: `${name} ${describeLayers({ ...settings, ...cell })} α ${cell.alpha}`,
        method,
        source,
        ...cell,
      }));
    });
  });
}

export function methodsDesign(
  settings: Settings,
  methods: readonly string[],
  sources: readonly Source[] = [settings.source],
): Design {
  return { settings, arms: armsOf(settings, methods, sources), plan: { type: 'methods' } };
}

/** The ungated method gives each question's draft and its second thought when complete; halted drafts get theirs on top. */
export function thresholdsDesign(
  settings: Settings,
  { windows, taus, budget }: ThresholdGrid,
  method = DEFAULT_SWEPT,
): Design {
  const { ungated } = methodOf(settings, method);
  const second = ungated === undefined ? undefined : methodOf(settings, ungated);
  // These second thoughts are joined to the vanilla answer when the log is read.
  const isJoined = (second?.waits || second?.votes) && settings.protocol === 'prompted';
  if (!ungated || !(second!.drafts || isJoined)) {
    throw new UserError(
      'bad-input',
      `A (w, τ) sweep of ${method} needs its \`ungated\` method: one that drafts, and has the same second thought every time.`,
    );
  }
  if (isJoined && settings.halt === 'now')
    throw new UserError(
      'bad-input',
      `A sweep of ${method} lets its drafts end. To halt them, evaluate it at one τ.`,
    );
  checkGridSize(windows.length * Math.max(1, taus.length));
  if (settings.temperature > 0) {
    throw new UserError('bad-input', 'A (w, τ) sweep replays greedy drafts, so it takes no temperature.');
  }
  if (settings.halt === 'now' && taus.length === 0) {
    throw new UserError(
      'bad-input',
      'A sweep that halts drafts needs its thresholds beforehand: list values of τ.',
    );
  }
  return {
    settings,
    arms: armsOf(settings, isJoined ? ['vanilla', ungated] : [ungated], []),
    plan: {
      type: 'thresholds',
      windows: signalOf(settings).readAt ? [1] : sortedValues(windows),
      taus: sortedValues(taus),
      budget,
      ...(!methodOf(settings, method).critiques && { method }),
    },
  };
}

export interface ThinkingGrid {
  thinkMaxes: number[];
  confidences: number[];
  budget?: number;
}

/** The vanilla answer comes first. The others take its thinking from the log, and write only their final answers. */
export function thinkingDesign(
  settings: Settings,
  { thinkMaxes, confidences, budget }: ThinkingGrid,
): Design {
  checkGridSize(thinkMaxes.length + confidences.length + 1, MAX_ARMS);
  if (thinkMaxes.length + confidences.length === 0)
    throw new UserError('bad-input', 'List at least one limit on the thinking, or one confidence.');
  const arms = [
    ...armsOf(settings, ['vanilla'], []),
    ...sortedValues(thinkMaxes).map((thinkMax) => ({
      name: `budget ${thinkMax}`,
      method: 'budget',
      thinkMax,
    })),
    ...sortedValues(confidences).map((confidence) => ({
      name: `early-exit ${confidence}`,
      method: 'early-exit',
      confidence,
    })),
  ];
  return { settings, arms, plan: { type: 'thinking', budget } };
}

export interface SteeringGrid {
  layers: number[];
  alphas: number[];
  /** Those that do not steer run once, to stand beside the grid. */
  methods?: string[];
  sources?: Source[];
  /** Of `alphas`, those at which the sources after the first run. Default: all. */
  controlAlphas?: number[];
  budget?: number;
}

export function steeringDesign(settings: Settings, grid: SteeringGrid): Design {
  const { methods = ['vanilla', 'wait', 'steer'], sources = [settings.source], budget } = grid;
  if (methods.filter((method) => methodOf(settings, method).steers).length !== 1) {
    throw new UserError('bad-input', 'A layer × α sweep needs either steer or utd-steer among its methods.');
  }
  const { controlAlphas = grid.alphas } = grid;
  if (grid.controlAlphas && unique(sources).length < 2)
    throw new UserError('bad-input', 'An α for the controls needs controls: list more sources of Δ.');
  const stray = controlAlphas.find((alpha) => !grid.alphas.includes(alpha));
  if (stray !== undefined)
    throw new UserError(
      'bad-input',
      `The controls' α = ${stray} is not among the grid's: ${grid.alphas.join(', ')}.`,
    );
  checkGridSize(grid.layers.length * grid.alphas.length * sources.length + methods.length - 1, MAX_ARMS);
  const cells = cross(sortedValues(grid.layers), sortedValues(grid.alphas), (layer, alpha) => ({
    layer,
    alpha,
  }));
  const arms = armsOf(settings, methods, sources, cells).filter(
    ({ source, alpha }) => alpha === undefined || source === sources[0] || controlAlphas.includes(alpha),
  );
  return { settings, arms, plan: { type: 'steering', budget } };
}
