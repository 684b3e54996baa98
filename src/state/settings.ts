/** The settings of the document on screen. */
import type { ThinkingMode } from '../core/chat.ts';
import type { Settings } from '../core/settings.ts';
import { methodOf } from '../methods/table.ts';
import type { PageSettings } from './document/preferences.ts';
import { useDocument } from './document/store.ts';

/** The highest τ that a control takes. No token comes near it. */
export const MOST_TAU = 20;
/** The strongest α that a control takes, either way. A vector of length 1 can need this much. */
export const MOST_ALPHA = 100;

export function useSettings(): PageSettings;
export function useSettings<Part>(select: (settings: PageSettings) => Part): Part;
export function useSettings(select = (settings: PageSettings): unknown => settings): unknown {
  return useDocument(({ settings }) => select(settings));
}

/** Undefined where the document's model can't think. */
export const useThinkingMode = (): ThinkingMode | undefined => useSettings(({ thinking }) => thinking);

/** Whether the first screen's model stands in for one that has yet to load. */
export const useIsStandIn = (): boolean => useDocument(({ advice }) => advice.standIn !== undefined);

/** The thinking mode of a job, which takes nothing from the first screen's stand-in. */
export const useJobThinkingMode = (): ThinkingMode | undefined =>
  useDocument(({ settings, advice }) => (advice.standIn ? undefined : settings.thinking));

/** Deliberate and Steer share the one method that is gated and steers, and otherwise each runs its own. */
export function steersIfUnsure(settings: Settings): boolean {
  const { gated = false, steers = false } = methodOf(settings);
  return gated && steers;
}

export function deliberationMethod(settings: Settings): string {
  const { gated, endsThinking } = methodOf(settings);
  return gated || endsThinking ? settings.method : 'utd';
}

export const steeringMethod = (settings: Settings): string =>
  steersIfUnsure(settings) ? settings.method : 'steer';
