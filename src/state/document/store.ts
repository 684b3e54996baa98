/**
 * A document is a question with its settings and its runs. The user's own is always there. A link, a case or a logged
 * answer opens as a second one, so nothing that is opened can change the first.
 */
import { isEqual } from 'es-toolkit/predicate';
import { createStore, type StoreApi, useStore } from 'zustand';
import type { Branch } from '../../branching/tree.ts';
import { isSameModel, type ModelInfo } from '../../core/model-info.ts';
import type { Question } from '../../core/question.ts';
import { type Run, signalIn } from '../../core/run.ts';
import type { Subject } from '../../methods/identity.ts';
import type { Link } from '../../share/link.ts';
import type { Scene } from '../../share/snapshot.ts';
import type { Effect } from '../../steering/effect.ts';
import type { Calibration } from '../../utd/calibration-store.ts';
import { tauFrom } from '../../utd/calibration.ts';
import { useModel } from '../model.ts';
import { createTask, type Task } from '../task.ts';
import { useView } from '../view.ts';
import {
  type Advice,
  type Choices,
  choicesFor,
  handedOver,
  NO_PREFERENCES,
  ownerOf,
  type PageSettings,
  type Preferences,
  settingsFrom,
  withChoices,
} from './preferences.ts';

export const BLANK_QUESTION: Question = {
  id: 'typed',
  kind: 'free',
  question: '',
  choices: [],
  answer: null,
};

/** What all of a document's runs have in common. */
export interface Origin extends Subject {
  model: ModelInfo;
  /** Made elsewhere, and not by the user in this tab. */
  recorded: boolean;
  /** The signals that were kept, where the runs come from a link or a case. */
  signals?: readonly string[];
  /** How many questions the first screen's was picked from. */
  searched?: number;
}

/** Where a run streams to. Several run at once, and one method may run in several. */
export type Slot =
  'deliberated' | 'steeredIfUnsure' | 'baseline' | 'waits' | 'steered' | 'rival' | 'grid' | 'case';

export interface Answers {
  origin?: Origin;
  /** Finished runs, of every tab. The sliders look among them before any asks the model. */
  runs: Run[];
  /** Each slot's run that is under way, was stopped, or failed. */
  partial: Partial<Record<Slot, Run>>;
  /** Of any of the runs' replies, parents first. */
  branches: Branch[];
  effects: Effect[];
}

export const NO_ANSWERS: Answers = { origin: undefined, runs: [], partial: {}, branches: [], effects: [] };

export const OPENING_KINDS = ['link', 'case', 'log', 'example'] as const;

/** What was opened. It stays when a rerun replaces its runs, to be compared with and to lend its Δ. */
export interface Opening {
  id: string;
  kind: (typeof OPENING_KINDS)[number];
  link: Link;
  scene: Scene;
}

const TASKS = [
  'deliberate',
  'baselines',
  'steer',
  'rival',
  'grid',
  'rerun',
  'lookUp',
  'calibrate',
  'branch',
  'tokenEffect',
  'curve',
  'map',
] as const;
export type TaskName = (typeof TASKS)[number];

interface Given extends Answers {
  preferences: Preferences;
  /** The model that the settings are for: the last one loaded, or the one that made what was opened. */
  model?: ModelInfo;
  advice: Advice;
  /** That of the loaded model under this document's prompts, where there is one. */
  calibration?: Calibration;
  /** Absent in the user's own. */
  opening?: Opening;
  /** Work goes on, and ends in its own document, whichever is on screen. */
  tasks: Record<TaskName, Task>;
}

export interface PageDocument extends Given {
  choices: Choices;
  settings: PageSettings;
  question: Question;
}

export type DocumentStore = StoreApi<PageDocument>;

/** Keeps each part of `before` that is equal, so that only the views of a changed part are drawn again. */
function sharing<Value extends object>(before: Value | undefined, after: Value): Value {
  if (isEqual(before, after)) return before!;
  const parts = Object.entries(after).map(([name, part]: [string, unknown]) => {
    const old = before?.[name as keyof Value];
    return [name, isEqual(old, part) ? old : part];
  });
  return Object.fromEntries(parts) as Value;
}

/** Choices that are made on a stand-in belong to no model. */
const ownerIn = ({ model, advice }: Given): ModelInfo | undefined => (advice.standIn ? undefined : model);

function completed(given: Given, before?: PageDocument): PageDocument {
  const { preferences, model } = given;
  const choices = sharing(before?.choices, choicesFor(preferences, ownerIn(given)));
  let { advice, calibration } = given;
  const reading = settingsFrom(choices, model, advice);
  // Until the next one is looked up, a calibration may be of another signal.
  if (calibration && !signalIn(calibration.drafts[0]!, reading.signal)) calibration = undefined;
  if (calibration && choices.tau == null) {
    const threshold = { signal: reading.signal, tau: tauFrom(calibration, reading).tau };
    advice = sharing(advice, { ...advice, threshold });
  }
  const settings = sharing(before?.settings, settingsFrom(choices, model, advice));
  const question = preferences.question ?? (given.origin?.recorded ? given.origin.question : BLANK_QUESTION);
  return { ...given, choices, advice, calibration, settings, question };
}

type Listener = (document: DocumentStore, now: PageDocument, before: PageDocument) => void;
const listeners = new Set<Listener>();

/** Listens to every document, on screen or not. */
export function onDocumentChange(listener: Listener): void {
  listeners.add(listener);
}

export function createDocument(given: Partial<Given> = {}): DocumentStore {
  const tasks = Object.fromEntries(TASKS.map((name) => [name, createTask()])) as Given['tasks'];
  const store = createStore(() =>
    completed({ preferences: NO_PREFERENCES, advice: {}, ...NO_ANSWERS, tasks, ...given }),
  );
  store.subscribe((now, before) => listeners.forEach((listener) => listener(store, now, before)));
  return store;
}

export function update(document: DocumentStore, change: Partial<Given>): void {
  document.setState((before) => completed({ ...before, ...change }, before));
}

export const ownDocument = createDocument();

/** The tabs that show an opened document. The others keep to the user's own. */
export function tabsOf({ link }: Opening): string[] {
  return link.tab === 'cases' || link.tab === 'evaluate' ? [link.tab] : ['deliberate', 'steer'];
}

export function shownDocument({ tab, opened } = useView.getState()): DocumentStore {
  return opened && tabsOf(opened.getState().opening!).includes(tab) ? opened : ownDocument;
}

export const isOpen = (document: DocumentStore): boolean =>
  document === ownDocument || document === useView.getState().opened;

export const shown = (): PageDocument => shownDocument().getState();

export function useDocument<Part>(select: (document: PageDocument) => Part): Part {
  return useStore(useView(shownDocument), select);
}

export const useTask = (name: TaskName): Task => useDocument(({ tasks }) => tasks[name]);

export function changePreferences(change: Partial<Preferences>, document = shownDocument()): void {
  update(document, { preferences: { ...document.getState().preferences, ...change } });
}

export function choose(change: Choices, document = shownDocument()): void {
  const now = document.getState();
  update(document, { preferences: withChoices(now.preferences, change, ownerIn(now)) });
}

/** The loaded model, unless the document was opened with another. */
export function runnerOf(
  { opening, model }: PageDocument,
  { info } = useModel.getState(),
): ModelInfo | undefined {
  return !opening || !model || isSameModel(model, info) ? info : undefined;
}

export function useRunner(): ModelInfo | undefined {
  useModel(({ info }) => info);
  return useDocument((document) => runnerOf(document));
}

/** Another model has other layers, reads options differently, and needs its own τ and trigger. */
export function fitTo(model: ModelInfo, document = shownDocument()): void {
  const now = document.getState();
  const isOther = ownerOf(model) !== ownerOf(ownerIn(now));
  update(document, {
    model,
    ...(isOther && { advice: {}, calibration: undefined }),
    ...(now.advice.standIn && { preferences: handedOver(now.preferences, model) }),
  });
}

useModel.subscribe(({ info }, before) => info && info !== before.info && fitTo(info, ownDocument));

useView.subscribe(({ opened }, before) => {
  if (opened !== before.opened)
    Object.values(before.opened?.getState().tasks ?? {}).forEach((task) => task.cancel());
});
