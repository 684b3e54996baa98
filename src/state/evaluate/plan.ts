/** What the next evaluation will run. */
import { create } from 'zustand';
import { UserError } from '../../core/errors.ts';
import type { Settings, Source } from '../../core/settings.ts';
import type { Plan } from '../../eval/format.ts';
import {
  DEFAULT_WINDOWS,
  type Design,
  methodsDesign,
  steeringDesign,
  thresholdsDesign,
} from '../../eval/plans.ts';
import { methodOf } from '../../methods/table.ts';
import { defaultGrid, type GridModel } from '../../steering/grid.ts';

export const CONTROLS = ['mean', 'shuffled', 'random'] as const satisfies Source[];

export interface PlanState {
  type: Plan['type'];
  /** The size of the seeded sample. */
  limit: number;
  methods: string[];
  /** Stand beside the source of Δ that Steer uses. */
  controls: Source[];
  windows: number[];
  taus: number[];
  sweepHalt: Settings['halt'];
  /** Empty, here and in `alphas`: the defaults of whatever model runs. */
  layers: number[];
  alphas: number[];
  label: string;
}

export const usePlan = create<PlanState>(() => ({
  type: 'methods',
  limit: 20,
  methods: ['vanilla', 'wait', 'always', 'utd'],
  controls: [],
  windows: DEFAULT_WINDOWS,
  taus: [],
  sweepHalt: 'end',
  layers: [],
  alphas: [],
  label: '',
}));

export function changePlan(change: Partial<PlanState>): void {
  usePlan.setState(change);
}

/** By their labels, the lists on screen whose text is not what the plan holds, and why. */
export const listFaults = new Map<string, string>();

export function planUses({ type, methods }: PlanState, trait: 'gated' | 'steers'): boolean {
  if (type === 'methods') return methods.some((method) => methodOf({ method })[trait]);
  return type === 'steering' && trait === 'steers';
}

export function designOf(plan: PlanState, given: Settings, model: GridModel): Design {
  // What nothing reads must not make this another job, as τ would when the calibration moves it.
  const settings: Settings = { ...given, method: 'vanilla', tau: planUses(plan, 'gated') ? given.tau : null };
  const sources = [settings.source, ...plan.controls];
  switch (plan.type) {
    case 'methods':
      if (plan.methods.length === 0) throw new UserError('bad-input', 'Pick at least one method.');
      return methodsDesign(settings, plan.methods, sources);
    case 'thresholds':
      return thresholdsDesign({ ...settings, halt: plan.sweepHalt, temperature: 0, topP: undefined }, plan);
    case 'steering': {
      const defaults = defaultGrid(model);
      const axis = (name: 'layers' | 'alphas'): number[] => (plan[name].length > 0 ? plan : defaults)[name];
      return steeringDesign(settings, { layers: axis('layers'), alphas: axis('alphas'), sources });
    }
  }
}
