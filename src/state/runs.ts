/** Asks the model, and adds its runs to a document. */
import { uniqBy } from 'es-toolkit/array';
import { hasBelief } from '../belief/curve.ts';
import { fingerprint } from '../core/hash.ts';
import { isSameCheckpoint, isSameModel, type ModelInfo } from '../core/model-info.ts';
import type { Run, Steering } from '../core/run.ts';
import type { Settings } from '../core/settings.ts';
import { follows, isSameSubject, type Recipe, recipeOf } from '../methods/identity.ts';
import type { Roles } from '../methods/method.ts';
import { methodOf } from '../methods/table.ts';
import { wantsWritten, writtenBy } from '../methods/written.ts';
import type { SteeringInputs } from '../worker/host.ts';
import { runReceiver } from '../worker/run-stream.ts';
import {
  type DocumentStore,
  NO_ANSWERS,
  type PageDocument,
  runnerOf,
  type Slot,
  update,
} from './document/store.ts';
import { probeOf } from './probes.ts';
import { type DeltaSpec, steeringInputs } from './sources.ts';
import { listTask } from './triggers.ts';
import { jobError, runJob } from './worker-client.ts';

/** The first run whose method has this role, and no gate. */
export function runWith(runs: Run[], role: keyof Roles): Run | undefined {
  return runs.find(({ settings }) => methodOf(settings)[role] && !methodOf(settings).gated);
}

/** What the user has changed since a document's runs were made. Another backend rounds differently, and so counts. */
export function changeSince(
  document: PageDocument,
  model?: ModelInfo,
): 'question' | 'settings' | 'model' | undefined {
  const { origin, question } = document;
  if (!origin) return undefined;
  if (fingerprint(origin.question) !== fingerprint(question)) return 'question';
  const isOtherModel = model && !isSameModel(origin.model, model);
  const isOtherBackend = model && origin.model.backend !== model.backend;
  if (!origin.recorded && (isOtherModel || isOtherBackend)) return 'model';
  if (isSameSubject(origin, document)) return undefined;
  return isOtherModel ? 'model' : 'settings';
}

/** Whether a new run would join the document's, instead of replacing them. */
export function isCurrent(document: PageDocument): boolean {
  const model = runnerOf(document);
  return model !== undefined && document.origin?.recorded === false && !changeSince(document, model);
}

/** The sender's steering for this recipe at any α, where it came with its Δ and that is of the loaded model. */
export function carriedSteering(document: PageDocument, { settings, file }: Recipe): Steering | undefined {
  const [scene, model] = [document.opening?.scene, runnerOf(document)];
  if (!model || !scene?.model || !isSameSubject(scene, document)) return undefined;
  if (scene.model.name !== model.name && !isSameCheckpoint(scene.model, model)) return undefined;
  const { source, pool, layer, layers } = settings;
  return scene.runs.find(
    (run) =>
      run.steering?.delta &&
      follows(run, { settings: { ...run.settings, source, pool, layer, layers }, file }),
  )?.steering;
}

/** What a job needs, besides its settings, to steer with a Δ. */
export function inputsFor(
  document: PageDocument,
  settings: Settings,
  delta?: DeltaSpec,
): SteeringInputs & { carried?: Steering } {
  const carried = delta && carriedSteering(document, { settings, file: delta.file });
  return carried ? { carried } : delta && settings.alpha !== 0 ? steeringInputs(delta) : {};
}

export const wantsBelief = ({ settings, question }: PageDocument): boolean =>
  !!settings.belief && hasBelief(question);

/** Whether a run has all that a document wants of it. */
export const isComplete = (document: PageDocument, run?: Run): boolean =>
  run !== undefined && (!wantsBelief(document) || run.phases[0]?.belief !== undefined);

/** Resolves once τ and the trigger have had their chance to follow a new model or new prompts. */
export async function advised(document: DocumentStore): Promise<void> {
  await Promise.all([listTask.ended(), document.getState().tasks.lookUp.ended()]);
}

interface Asked {
  signal: AbortSignal;
  slot: Slot;
  /** What differs from the document's settings. */
  change?: Partial<Settings>;
  delta?: DeltaSpec;
}

/** Runs one method on a document's question and settings, and shows it as it streams. */
export async function ask(
  document: DocumentStore,
  method: string,
  { signal, slot, change, delta }: Asked,
): Promise<void> {
  const asked = document.getState();
  const model = runnerOf(asked);
  if (!model) return;
  const { question } = asked;
  const settings = { ...asked.settings, belief: wantsBelief(asked), ...change, method };
  const isRerun =
    asked.origin && isSameModel(asked.origin.model, model) && isSameSubject(asked.origin, asked);
  if (!isCurrent(asked))
    update(document, {
      ...NO_ANSWERS,
      // The recorded example's question becomes the user's once they ask it.
      preferences: { ...asked.preferences, question },
      origin: { model, question, settings, recorded: false },
      // Branches show again wherever their replies come out the same.
      branches: isRerun ? asked.branches : [],
    });

  const { origin } = document.getState();
  const replaced = new AbortController();
  const unsubscribe = document.subscribe((now) => now.origin !== origin && replaced.abort());
  const showPartial = (run?: Run): void =>
    document.setState(({ partial }) => ({ partial: { ...partial, [slot]: run } }));
  showPartial();
  try {
    const { take, filled } = runReceiver(showPartial);
    const watch = { signal: AbortSignal.any([signal, replaced.signal]), onUpdate: take };
    const earlier = wantsWritten(settings) ? document.getState().runs : [];
    const written = uniqBy(
      earlier.flatMap((other) => writtenBy(other, other.settings, settings)),
      ({ draw, phase }) => `${draw} ${phase.text}`,
    );
    const request = { question, settings, written, probe: await probeOf(settings) };
    const run = filled(await runJob('ask', { ...request, ...inputsFor(asked, settings, delta) }, watch));
    if (run.error) {
      showPartial(run);
      throw jobError(run.error);
    }
    document.setState(({ runs, partial }) => ({
      runs: [...runs.filter((other) => !follows(other, recipeOf(run))), run],
      partial: { ...partial, [slot]: undefined },
    }));
  } finally {
    unsubscribe();
  }
}
