/** The table of methods. Other code asks it for a method's traits, and never compares a method's name. */
import {
  METHOD_SETTINGS,
  type MethodSetting,
  pluginEntry,
  type Settings,
  type SettingsRead,
  withMethodDefaults,
} from '../core/settings.ts';
import { signalOf } from '../utd/signals.ts';
import { always } from './built-in/always.ts';
import { budget } from './built-in/budget.ts';
import { earlyExit } from './built-in/early-exit.ts';
import { utdVote } from './built-in/utd-vote.ts';
import { utdWait } from './built-in/utd-wait.ts';
import { vote } from './built-in/vote.ts';
import { cot } from './built-in/cot.ts';
import { reflect } from './built-in/reflect.ts';
import { steer } from './built-in/steer.ts';
import { utd } from './built-in/utd.ts';
import { utdSteer } from './built-in/utd-steer.ts';
import { vanilla } from './built-in/vanilla.ts';
import { wait } from './built-in/wait.ts';
import type { BuiltInMethod, Roles, Traits } from './method.ts';

export const METHODS: Record<string, BuiltInMethod> = {
  vanilla,
  cot,
  wait,
  reflect,
  always,
  utd,
  steer,
  'utd-steer': utdSteer,
  vote,
  'utd-wait': utdWait,
  'utd-vote': utdVote,
  budget,
  'early-exit': earlyExit,
};

export const METHOD_NAMES = Object.keys(METHODS);
/** In the order in which their second thoughts are offered. */
export const GATED_METHODS = ['utd', 'utd-wait', 'utd-vote', 'utd-steer'];
/** These came after plug-ins did, so a plug-in's method of the same name takes their place. */
export const YIELDING_METHODS = ['vote', 'utd-wait', 'utd-vote', 'budget', 'early-exit'];

/** The settings that come with a trait. */
export const TRAIT_SETTINGS = {
  drafts: ['protocol', 'signal'],
  gated: ['window', 'tau', 'halt'],
  steers: ['source', 'pool', 'layer', 'layers', 'alpha', 'positions'],
} as const satisfies Record<keyof Traits, MethodSetting[]>;

export interface MethodInfo
  extends Partial<Traits & Roles>, Pick<BuiltInMethod, 'ungated' | 'secondThought'> {
  label: string;
  description: string;
  /** With those of its traits, and of a gate's signal. */
  reads: MethodSetting[];
}

/** Of a built-in method, or of a plug-in's as the settings record it. */
export function methodOf(
  settings: Pick<Settings, 'method' | 'plugins'> & { signal?: string },
  name = settings.method,
): MethodInfo {
  const { signal, plugins } = settings;
  const found: Partial<BuiltInMethod> | undefined =
    pluginEntry(settings, 'method', name) ?? (Object.hasOwn(METHODS, name) ? METHODS[name] : undefined);
  const { label = name, description = '', reads = [], ungated, secondThought } = found ?? {};
  const traits: Partial<Traits> = { ...found?.traits, drafts: found?.traits?.drafts || found?.traits?.gated };
  const implied = Object.entries(TRAIT_SETTINGS).flatMap(([trait, names]) =>
    traits[trait as keyof Traits] ? names : [],
  );
  const measuring = (traits.gated && signal && signalOf({ signal, plugins }).reads) || [];
  return {
    ...traits,
    label,
    description,
    ungated,
    secondThought,
    reads: [...new Set([...reads, ...implied, ...measuring])],
  };
}

/** Whether a method's first phase is the answer from before any reflection. */
export const writesFirst = ({ drafts, baseline, waits, reviews }: MethodInfo): boolean =>
  Boolean(drafts || baseline || waits || reviews);

/** Whether a gate's signal has drawn the samples that its vote needs, so that they are charged once. */
export const sharesSamples = (settings: Pick<Settings, 'method' | 'signal' | 'plugins'>): boolean =>
  Boolean(methodOf(settings).votes && signalOf(settings).reads?.includes('samples'));

/** The settings that make a difference to their method's runs. */
export function settingsRead(settings: Settings): SettingsRead {
  const { reads } = methodOf(settings);
  const unread: string[] = METHOD_SETTINGS.filter((name) => !reads.includes(name));
  return Object.fromEntries(
    Object.entries(withMethodDefaults(settings)).filter(([name]) => !unread.includes(name)),
  ) as SettingsRead;
}
