/** The table of methods. Other code asks it for a method's traits, and never compares a method's name. */
import {
  METHOD_SETTINGS,
  type MethodSetting,
  pluginEntry,
  type Settings,
  type SettingsRead,
} from '../core/settings.ts';
import { always } from './built-in/always.ts';
import { cot } from './built-in/cot.ts';
import { reflect } from './built-in/reflect.ts';
import { steer } from './built-in/steer.ts';
import { utd } from './built-in/utd.ts';
import { utdSteer } from './built-in/utd-steer.ts';
import { vanilla } from './built-in/vanilla.ts';
import { wait } from './built-in/wait.ts';
import type { BuiltInMethod, MethodDef, Roles, Traits } from './method.ts';

export const METHODS: Record<string, BuiltInMethod> = {
  vanilla,
  cot,
  wait,
  reflect,
  always,
  utd,
  steer,
  'utd-steer': utdSteer,
};

export const METHOD_NAMES = Object.keys(METHODS);

/** The settings that come with a trait. */
export const TRAIT_SETTINGS = {
  drafts: ['protocol', 'signal'],
  gated: ['window', 'tau', 'halt'],
  steers: ['source', 'pool', 'layer', 'layers', 'alpha', 'positions'],
} as const satisfies Record<keyof Traits, MethodSetting[]>;

export interface MethodInfo extends Partial<Traits & Roles>, Pick<MethodDef, 'ungated'> {
  label: string;
  description: string;
  /** With those of its traits. */
  reads: MethodSetting[];
}

/** Of a built-in method, or of a plug-in's as the settings record it. */
export function methodOf(settings: Pick<Settings, 'method' | 'plugins'>, name = settings.method): MethodInfo {
  const found = Object.hasOwn(METHODS, name) ? METHODS[name] : pluginEntry(settings, 'method', name);
  const { label = name, description = '', reads = [], ungated } = found ?? {};
  const traits: Partial<Traits> = { ...found?.traits, drafts: found?.traits?.drafts || found?.traits?.gated };
  const implied = Object.entries(TRAIT_SETTINGS).flatMap(([trait, names]) =>
    traits[trait as keyof Traits] ? names : [],
  );
  return { ...traits, label, description, ungated, reads: [...reads, ...implied] };
}

/** The settings that make a difference to their method's runs. */
export function settingsRead(settings: Settings): SettingsRead {
  const { reads } = methodOf(settings);
  const unread: string[] = METHOD_SETTINGS.filter((name) => !reads.includes(name));
  return Object.fromEntries(
    Object.entries(settings).filter(([name]) => !unread.includes(name)),
  ) as SettingsRead;
}
