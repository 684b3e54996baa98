/** Where the Δ of the page's steered runs comes from, in every tab. */
import { create } from 'zustand';
import type { Run } from '../core/run.ts';
import type { Source } from '../core/settings.ts';
import type { ControlVector } from '../steering/control-vector.ts';
import type { SteeringInputs } from '../worker/host.ts';
import type { ListedTrigger } from '../worker/trigger-store.ts';
import { useModel } from './model.ts';
import { changeSettings, useSettings, useSettingsFit } from './settings.ts';
import { isCarried } from './share/received.ts';
import { missingEncoder, useTriggers } from './triggers.ts';

export const ORIGINS = ['trigger', 'pair', 'vector'] as const satisfies Source[];
export type DeltaOrigin = (typeof ORIGINS)[number];

/** The control vector that the user opened. */
export const useVector = create<{ vector?: ControlVector }>(() => ({}));

/** The source that was last chosen among `ORIGINS`. A control replaces its Δ. */
const useDeltaOrigin = create<{ origin: DeltaOrigin }>(() => ({ origin: 'pair' }));

/** A source of Δ, with the file that it reads. */
export interface DeltaSpec {
  source: Source;
  origin: DeltaOrigin;
  trigger?: ListedTrigger;
  vector?: ControlVector;
}

/** The page's Δ, or what it would be with another source or trigger. */
export function deltaOf(
  source = useSettings.getState().source,
  trigger = useTriggers.getState().chosen,
): DeltaSpec {
  const origin = ORIGINS.find((known) => known === source) ?? useDeltaOrigin.getState().origin;
  return {
    source,
    origin,
    trigger: origin === 'trigger' ? trigger : undefined,
    vector: origin === 'vector' ? useVector.getState().vector : undefined,
  };
}

/** `deltaOf()`, for a view that follows it. */
export function useDelta(): DeltaSpec {
  useDeltaOrigin();
  useVector();
  return deltaOf(
    useSettings((settings) => settings.source),
    useTriggers((state) => state.chosen),
  );
}

/** A control vector is the same for every question, so only a random direction differs from it. */
export function controlsOf(origin: DeltaOrigin): Source[] {
  return origin === 'vector' ? ['random'] : ['mean', 'shuffled', 'random'];
}

/** Whether a Δ has its file, and a trigger its encoder. */
export async function isReady({ origin, trigger, vector }: DeltaSpec, signal: AbortSignal): Promise<boolean> {
  if (trigger) return (await missingEncoder(trigger.place, signal)) === 0;
  return origin === 'pair' || vector !== undefined;
}

/** `isReady`, as far as that is known. */
export function useIsReady({ origin, trigger, vector }: DeltaSpec): boolean {
  const hasEncoder = useTriggers(({ missing }) => trigger !== undefined && missing[trigger.place] === 0);
  return origin === 'pair' || vector !== undefined || hasEncoder;
}

/** What a job needs to steer as the page does. */
export function steeringInputs({ trigger, vector }: DeltaSpec = deltaOf()): SteeringInputs {
  return { trigger: trigger?.place, vector };
}

/** Whether a run was steered with this Δ. A run that has no Δ yet, or whose file is not here, goes by its source. */
export function usesDelta(
  { settings, steering }: Run,
  { source, origin, trigger, vector }: DeltaSpec,
): boolean {
  if (settings.source !== source) return false;
  if (!steering || steering.norm === 0 || isCarried(steering)) return true;
  const file = trigger ?? vector;
  return file ? steering.file?.hash === file.hash : origin !== 'pair' || !steering.file;
}

useSettings.subscribe(({ source }) => {
  const origin = ORIGINS.find((known) => known === source);
  if (origin && origin !== useDeltaOrigin.getState().origin) useDeltaOrigin.setState({ origin });
});

// Until a source is chosen, it is the trigger where the model has one, else the pair.
useTriggers.subscribe(({ triggers, chosen }, before) => {
  if (triggers === before.triggers || !useModel.getState().info || useSettingsFit.getState().sourcePinned)
    return;
  changeSettings({ source: chosen ? 'trigger' : 'pair' });
});
