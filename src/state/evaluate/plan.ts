/** What the next evaluation will run. */
import { omit } from 'es-toolkit/object';
import { useMemo } from 'react';
import { UserError } from '../../core/errors.ts';
import {
  type MethodSetting,
  OPTIONAL_METHOD_SETTINGS,
  type Settings,
  type Source,
} from '../../core/settings.ts';
import {
  DEFAULT_WINDOWS,
  type Design,
  methodsDesign,
  steeringDesign,
  thinkingDesign,
  thresholdsDesign,
} from '../../eval/plans.ts';
import { methodOf } from '../../methods/table.ts';
import type { Link } from '../../share/link.ts';
import { defaultGrid, type GridModel } from '../../steering/grid.ts';
import { signalOf } from '../../utd/signals.ts';
import { PAPER_PRESET } from '../../utd/threshold.ts';
import type { Preferences } from '../document/preferences.ts';
import { changePreferences, type PageDocument, shown, useDocument } from '../document/store.ts';
import { MOST_ALPHA, MOST_TAU } from '../settings.ts';
import { parseNumberList } from './number-list.ts';

export const CONTROLS = ['mean', 'shuffled', 'random'] as const satisfies Source[];

export type PlanState = Required<Omit<NonNullable<Link['plan']>, 'belief'>> & { belief?: boolean };

const DEFAULT_PLAN: PlanState = {
  type: 'methods',
  limit: 20,
  methods: ['vanilla', 'wait', 'always', 'utd'],
  controls: [],
  windows: DEFAULT_WINDOWS,
  taus: [],
  sweepHalt: 'end',
  // Empty, here and in `alphas`: the defaults of whatever model runs.
  layers: [],
  alphas: [],
  label: '',
  signals: [],
  thinkMaxes: [64, 128, 256],
  confidences: [0.8, 0.9, 0.95, 0.99],
};

export const planOf = ({ plan }: Pick<Preferences, 'plan'>): PlanState => ({ ...DEFAULT_PLAN, ...plan });

export function usePlan(): PlanState {
  const plan = useDocument(({ preferences }) => preferences.plan);
  return useMemo(() => planOf({ plan }), [plan]);
}

export function changePlan(change: Partial<PlanState>): void {
  changePreferences({ plan: { ...shown().preferences.plan, ...change } });
}

/** The plan's lists of numbers, and the experiment that reads each. */
export const LISTS = {
  windows: { label: 'Windows w', type: 'thresholds', whole: true, min: 1, max: 1000 },
  taus: { label: 'Thresholds τ', type: 'thresholds', whole: false, min: 0, max: MOST_TAU },
  layers: { label: 'Layers', type: 'steering', whole: true, min: 0, max: 999 },
  alphas: { label: 'Strengths α', type: 'steering', whole: false, min: -MOST_ALPHA, max: MOST_ALPHA },
  thinkMaxes: { label: 'Limits on the thinking', type: 'thinking', whole: true, min: 0, max: 32_768 },
  confidences: { label: 'Confidences', type: 'thinking', whole: false, min: 0, max: 1 },
} as const;
export type ListName = keyof typeof LISTS;

function readList(name: ListName, text: string, layers?: number): { values: number[] } | { fault: string } {
  const { whole, min } = LISTS[name];
  const max = name === 'layers' && layers ? layers - 1 : LISTS[name].max;
  const values = parseNumberList(text, whole);
  if (!values) return { fault: 'Write one number as 0.5, or two with a space after the comma.' };
  const fit = values.every((value) => value >= min && value <= max && (!whole || Number.isInteger(value)));
  return fit && (values.length > 0 || name !== 'windows')
    ? { values }
    : { fault: `List ${whole ? 'whole ' : ''}numbers from ${min} to ${max}, with commas between them.` };
}

export function listText({ preferences }: PageDocument, name: ListName): string {
  return preferences.faultyLists[name] ?? planOf(preferences)[name].join(', ');
}

export function listFault(document: PageDocument, name: ListName): string | undefined {
  const list = readList(name, listText(document, name), document.model?.layers);
  return 'fault' in list ? list.fault : undefined;
}

/** A list that can't be used stays as typed, and holds up the run. */
export function typeList(name: ListName, text: string): void {
  const { plan, faultyLists } = shown().preferences;
  const list = readList(name, text);
  const others = omit(faultyLists, [name]);
  changePreferences(
    'fault' in list
      ? { faultyLists: { ...others, [name]: text } }
      : { faultyLists: others, plan: { ...plan, [name]: list.values } },
  );
}

export function checkLists(document: PageDocument): void {
  for (const [name, { label, type }] of Object.entries(LISTS)) {
    const fault = type === planOf(document.preferences).type && listFault(document, name as ListName);
    if (fault) throw new UserError('bad-input', `${label}: ${fault}`);
  }
}

export function planUses({ type, methods }: PlanState, trait: 'gated' | 'steers'): boolean {
  if (type === 'methods') return methods.some((method) => methodOf({ method })[trait]);
  return type === 'steering' && trait === 'steers';
}

/** The settings that a plan's methods and signals read. */
export function planReads({ type, methods, signals }: PlanState, signal?: string): MethodSetting[] {
  const run = { methods, thinking: ['budget'], thresholds: ['utd'], steering: [] }[type];
  return [
    ...run.flatMap((method) => methodOf({ method, signal }).reads),
    ...(type === 'methods' ? signals : []).flatMap((each) => signalOf({ signal: each }).reads ?? []),
  ];
}

export function designOf(plan: PlanState, given: Settings, model: GridModel): Design {
  // What nothing reads must not make this another job, as τ would when the calibration moves it.
  const hasGate = plan.type === 'thresholds' || planUses(plan, 'gated');
  const read = planReads(plan, given.signal);
  const settings: Settings = {
    ...omit(
      given,
      OPTIONAL_METHOD_SETTINGS.filter((name) => !read.includes(name)),
    ),
    ...(!hasGate && signalOf(given).readAt && { signal: PAPER_PRESET.signal, window: PAPER_PRESET.window }),
    belief: plan.belief || undefined,
    method: 'vanilla',
    tau: planUses(plan, 'gated') ? given.tau : null,
  };
  const sources = [settings.source, ...plan.controls];
  switch (plan.type) {
    case 'methods':
      if (plan.methods.length === 0) throw new UserError('bad-input', 'Pick at least one method.');
      return methodsDesign(settings, plan.methods, sources);
    case 'thresholds':
      return thresholdsDesign({ ...settings, halt: plan.sweepHalt, temperature: 0, topP: undefined }, plan);
    case 'thinking':
      return thinkingDesign({ ...settings, thinkMax: undefined }, plan);
    case 'steering': {
      const defaults = defaultGrid(model);
      const axis = (name: 'layers' | 'alphas'): number[] => (plan[name].length > 0 ? plan : defaults)[name];
      // Layers that are steered together stay so, unless the plan lists some to try alone.
      const together = plan.layers.length > 0 ? undefined : settings.layers;
      const layers = together ? [settings.layer] : axis('layers');
      return steeringDesign({ ...settings, layers: together }, { layers, alphas: axis('alphas'), sources });
    }
  }
}
