/** Where the Δ of a document's steered runs comes from, in every tab. */
import { DELTA_ORIGINS, type DeltaOrigin, type Source } from '../core/settings.ts';
import { type DeltaFile, UNNAMED_FILE } from '../methods/identity.ts';
import type { ControlVector } from '../steering/control-vector.ts';
import { fitsShape } from '../steering/trigger/card.ts';
import type { SteeringInputs } from '../worker/host.ts';
import type { ListedTrigger } from '../worker/trigger-store.ts';
import { type PageDocument, runnerOf, shown, useDocument, useRunner } from './document/store.ts';
import { missingEncoder, useTriggers } from './triggers.ts';

/** A source of Δ, and the file that it names. `trigger` or `vector` is that file, if this browser has it. */
export interface DeltaSpec {
  source: Source;
  origin: DeltaOrigin;
  file?: DeltaFile;
  trigger?: ListedTrigger;
  vector?: ControlVector;
}

/** A document's Δ, or what it would be with another source or trigger. */
export function deltaOf(
  document: PageDocument,
  { source, trigger: named }: { source: Source; trigger?: DeltaFile } = document.settings,
): DeltaSpec {
  const { choices, advice } = document;
  const { triggers, vectors } = useTriggers.getState();
  const origin =
    DELTA_ORIGINS.find((known) => known === source) ??
    choices.origin ??
    (advice.trigger ? 'trigger' : 'pair');
  if (origin === 'pair') return { source, origin };
  if (origin === 'vector') {
    const file = choices.vector ?? UNNAMED_FILE;
    return { source, origin, file, vector: vectors.find(({ hash }) => hash === file.hash) };
  }
  const listed = (file?: DeltaFile): ListedTrigger | undefined =>
    triggers.find(({ hash }) => hash === file?.hash);
  const chosen = named ?? choices.trigger;
  const [card, model] = [listed(chosen)?.card, runnerOf(document)];
  // A trigger for a model of another shape waits for that model.
  const file =
    (card && model && !fitsShape(card, model) ? undefined : chosen) ?? advice.trigger ?? UNNAMED_FILE;
  return { source, origin, file, trigger: listed(file) };
}

/** The Δ to compare with. Undefined where none is chosen, or where it would only repeat the steered answer. */
export function rivalDelta(document: PageDocument): DeltaSpec | undefined {
  const { rival } = document.choices;
  const [delta, own] = [rival && deltaOf(document, rival), deltaOf(document)];
  return delta?.source === own.source && delta.file?.hash === own.file?.hash ? undefined : delta;
}

/** The Δ and its rival, for a view that follows them. */
export function useDeltas(): [DeltaSpec, DeltaSpec | undefined] {
  useTriggers();
  useRunner();
  useDocument(({ choices }) => choices);
  useDocument(({ advice }) => advice);
  return [deltaOf(shown()), rivalDelta(shown())];
}

export const useDelta = (): DeltaSpec => useDeltas()[0];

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

/** What a job needs to steer with this Δ. */
export function steeringInputs({ trigger, vector }: DeltaSpec): SteeringInputs {
  return { trigger: trigger?.place, vector };
}
