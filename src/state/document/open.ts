/** Opens links, cases and logged answers as documents. Nothing is fetched for them, and nothing runs. */
import { omit, pickBy } from 'es-toolkit/object';
import type { ModelInfo } from '../../core/model-info.ts';
import { gradingOf, METHOD_SETTINGS, pluginEntry, type Settings } from '../../core/settings.ts';
import { definedIn } from '../../core/values.ts';
import { type MethodInfo, methodOf } from '../../methods/table.ts';
import { DEFAULT_PROMPTS } from '../../prompting/prompts.ts';
import type { Link } from '../../share/link.ts';
import { deltaIn, type Scene, snapshotOf, unpackScene } from '../../share/snapshot.ts';
import { useView } from '../view.ts';
import { type Choices, NO_PREFERENCES, type Preferences, withChoices } from './preferences.ts';
import {
  type Answers,
  choose,
  createDocument,
  type DocumentStore,
  type Opening,
  ownDocument,
  shown,
  update,
} from './store.ts';

/** An old record knows nothing of the prompts that were added since. */
function completeSettings(settings: Settings): Settings {
  return { ...settings, grading: gradingOf(settings), prompts: { ...DEFAULT_PROMPTS, ...settings.prompts } };
}

export function sceneOf({ snapshot }: Pick<Link, 'snapshot'>): Scene {
  return unpackScene({ ...snapshot, settings: completeSettings(snapshot.settings) });
}

/** A scene's settings, except what the page can't run: a plug-in's method, or its signal and the τ on that scale. */
function choicesIn({ settings, model }: Scene, { origin, file }: NonNullable<Link['delta']>): Choices {
  const advised = model?.defaults?.topP;
  return definedIn({
    ...omit(settings, ['version', 'grading', 'plugins', 'belief']),
    tau: settings.tau ?? undefined,
    // A run that sampled among all tokens is stored without a top-p, and the model's must not take its place.
    topP: settings.topP ?? (advised && settings.temperature > 0 ? 1 : undefined),
    ...(pluginEntry(settings, 'method', settings.method) && { method: undefined }),
    ...(pluginEntry(settings, 'signal', settings.signal) && { signal: undefined, tau: undefined }),
    origin,
    ...(origin !== 'pair' && { [origin]: file }),
  });
}

export function preferencesIn(link: Link, scene: Scene): Preferences {
  const given = { ...NO_PREFERENCES, question: scene.question, plan: link.plan ?? {} };
  return withChoices(given, choicesIn(scene, link.delta ?? deltaIn(scene)), scene.model);
}

/** A plug-in's runs stay out of a document's own, since only Cases can show them and nothing here can add to them. */
export function answersIn(
  { model, question, settings, signals, ...scene }: Scene,
  recorded: boolean,
): Answers {
  const runs = settings.plugins ? [] : scene.runs;
  const origin =
    model && runs.length > 0
      ? { model, question, settings: completeSettings(settings), signals, recorded }
      : undefined;
  const branches = (scene.branches ?? []).map((branch) => ({ ...branch, recorded }));
  return { origin, runs, partial: {}, branches, effects: scene.effects ?? [] };
}

export function documentOf(opening: Opening): DocumentStore {
  const { link, scene } = opening;
  const preferences = preferencesIn(link, scene);
  return createDocument({ opening, model: scene.model, preferences, ...answersIn(scene, true) });
}

/** Takes the place of whatever else was opened. */
export function openLink(kind: Opening['kind'], link: Link, scene = sceneOf(link)): void {
  const opened = documentOf({ id: crypto.randomUUID(), kind, link, scene });
  useView.setState({ opened, tab: link.tab, ...(link.plan && { section: 'setup' }) });
  globalThis.scrollTo?.(0, 0);
}

/** Unlike a link's, these runs keep their tokens' ids and alternatives. */
export function openScene(kind: Opening['kind'], tab: string, scene: Scene): void {
  openLink(kind, { tab, snapshot: snapshotOf(scene) }, scene);
}

export function returnToOwn(): void {
  useView.setState({ opened: undefined });
}

/** Makes choices the user's own: for the model that they were made with, and for the one in use. */
export function adopt(choices: Choices, madeWith?: ModelInfo): void {
  const { preferences } = ownDocument.getState();
  if (madeWith) update(ownDocument, { preferences: withChoices(preferences, choices, madeWith) });
  choose(choices, ownDocument);
}

/** Whether a method reads the choice or the prompt of this name. */
function isReadBy({ reads, steers, critiques, waits, reviews, reasons }: MethodInfo, name: string): unknown {
  if (METHOD_SETTINGS.some((setting) => setting === name)) return reads.some((setting) => setting === name);
  const readers: Record<string, unknown> = {
    ...{ origin: steers, trigger: steers, vector: steers, reflect: steers || reviews },
    ...{ critique: critiques, critiqueStart: critiques, revise: critiques, wait: waits, cot: reasons },
  };
  return name in readers ? readers[name] : true;
}

/** Takes over the opened document's plan and the settings that its runs read, but not its question, and returns to the user's own. */
export function adoptShown(tab = useView.getState().tab): void {
  const { choices, settings, model, preferences, opening, runs } = shown();
  const methods = [opening!.scene.settings, settings, ...runs.map((run) => run.settings)].map((each) =>
    methodOf(each),
  );
  const uses = (name: string): unknown =>
    opening!.link.plan || methods.some((method) => isReadBy(method, name));
  const prompts = pickBy(settings.prompts, (_, name) => Boolean(uses(name))) as Settings['prompts'];
  adopt(
    {
      ...(uses('layers') ? { layers: undefined } : {}),
      ...pickBy(choices, (_, name) => Boolean(uses(name))),
      prompts,
    },
    model,
  );
  const own = ownDocument.getState().preferences;
  update(ownDocument, { preferences: { ...own, plan: { ...own.plan, ...preferences.plan } } });
  useView.setState({ opened: undefined, tab });
}
