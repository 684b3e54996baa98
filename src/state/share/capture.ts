/** What is on screen, as a link or a case would hold it. */
import { fingerprint } from '../../core/hash.ts';
import { type Run, TOKEN_SIGNALS } from '../../core/run.ts';
import { type Settings, sharedPart, withMethodDefaults } from '../../core/settings.ts';
import { isSameSubject } from '../../methods/identity.ts';
import { methodOf, TRAIT_SETTINGS } from '../../methods/table.ts';
import type { Caption, Case } from '../../share/cases/case.ts';
import { repeats } from '../../share/compare.ts';
import type { Link } from '../../share/link.ts';
import { MAX_SNAPSHOT_RUNS, type Scene, snapshotOf } from '../../share/snapshot.ts';
import { deltaKey } from '../../steering/effect.ts';
import { haltingPoint, replay, wholeDraft } from '../../utd/replay.ts';
import { draftingRun, hasSignal, isDeliberation, thinksAgainAt } from '../deliberate.ts';
import { type Answers, createDocument, type Opening, type PageDocument, shown } from '../document/store.ts';
import { deliberationMethod, steeringMethod } from '../settings.ts';
import { deltaOf } from '../sources.ts';
import { steeredRuns } from '../steer.ts';
import { useView } from '../view.ts';

/** The case that the Cases tab has open. */
const openCase = (): Opening | undefined =>
  useView.getState().tab === 'cases' ? shown().opening : undefined;

/** The open case, if a plug-in made it. Its runs and settings are not among the document's own. */
function pluginScene(): Scene | undefined {
  const scene = openCase()?.scene;
  return scene?.settings.plugins && scene;
}

/** The method whose result the open tab shows. */
function shownMethod(): string | undefined {
  const { tab } = useView.getState();
  if (tab === 'steer') return steeringMethod(shown().settings);
  if (tab === 'deliberate') return deliberationMethod(shown().settings);
  return openCase()?.scene.settings.method;
}

function shownDelta(document = shown()): Link['delta'] {
  const { origin, file } = deltaOf(document);
  return { origin, file: file?.hash ? file : undefined };
}

async function evaluationParts(document: PageDocument): Promise<Pick<Link, 'plan' | 'dataset'>> {
  const [{ planOf }, { useData }] = await Promise.all([
    import('../evaluate/plan.ts'),
    import('../evaluate/data.ts'),
  ]);
  const { dataset } = useData.getState();
  return {
    plan: planOf(document.preferences),
    dataset: dataset && { name: dataset.name, fingerprint: fingerprint(dataset.questions) },
  };
}

/** Away from its recording, a stand-in is not the model that the sender would run, so their link names none. */
function withoutStandIn(document: PageDocument, tab: string): PageDocument {
  const { advice, origin, preferences, question } = document;
  if (!advice.standIn) return document;
  const showsRecording = ['deliberate', 'steer'].includes(tab) && origin && isSameSubject(origin, document);
  if (showsRecording) return document;
  return createDocument({ preferences: { ...preferences, question } }).getState();
}

/** Everything but the result. */
export async function settingsLink(): Promise<Link> {
  const { tab } = useView.getState();
  const document = withoutStandIn(shown(), tab);
  const { model, question, choices } = document;
  const settings = pluginScene()?.settings ?? {
    ...document.settings,
    method: shownMethod() ?? document.settings.method,
    // Without a model, a τ that nobody chose is a guess, and the receiver's calibration is better.
    ...(!model && { tau: choices.tau ?? null }),
  };
  const snapshot = snapshotOf({ model, question, settings, runs: [], signals: TOKEN_SIGNALS });
  const link = { tab, snapshot, delta: shownDelta(document), caseId: openCase()?.link.caseId };
  return tab === 'evaluate' ? { ...link, ...(await evaluationParts(document)) } : link;
}

/** Every finished run of a document, of any tab. */
export function allRuns({ origin, runs }: Answers): Scene | undefined {
  if (!origin || runs.length === 0) return undefined;
  const { model, question, settings, signals = TOKEN_SIGNALS } = origin;
  return { model, question, settings, signals, runs: runs.slice(0, MAX_SNAPSHOT_RUNS) };
}

const isBaseline = ({ settings }: Run): unknown =>
  methodOf(settings).baseline || (methodOf(settings).waits && !methodOf(settings).gated);

/** Whether a run of another method is on screen: the whole thinking, or a draft that has a measured signal. */
function isBeside(run: Run, settings: Settings): unknown {
  const { gated, endsThinking } = methodOf(settings);
  return endsThinking
    ? methodOf(run.settings).baseline
    : gated && run === draftingRun(shown().runs, settings) && !methodOf(run.settings).steers;
}

/** The open tab's runs, also those that its sliders have left, with the question that they answer. */
function tabScene(): Scene | undefined {
  if (pluginScene()) return pluginScene();
  const method = shownMethod();
  const all = allRuns(shown());
  if (!all || !method) return undefined;
  const page = { ...shown().settings, method };
  const free = TRAIT_SETTINGS.steers.filter((name) => name !== 'source');
  const runs = methodOf(page).steers
    ? [...all.runs.filter(isBaseline), ...steeredRuns(all.runs, page, deltaOf(shown()), ...free)]
    : all.runs.filter((run) => run.settings.method === method || isBeside(run, page));
  const settings = { ...page, ...sharedPart(all.settings) };
  const { branches, effects } = shown();
  const key = methodOf(page).steers && deltaKey(page, deltaOf(shown()).file);
  return runs.length > 0
    ? { ...all, runs, settings, branches, effects: effects.filter(({ delta }) => delta === key) }
    : undefined;
}

function visibleRuns({ runs, settings }: Scene): Run[] {
  const first = runs[0]!;
  if (settings.plugins) return runs;
  if (methodOf(settings).endsThinking)
    return runs.filter((run) => isBeside(run, settings) || repeats(run, { settings }));
  if (isDeliberation(settings)) {
    const drafting = draftingRun(runs, settings)!;
    const point = haltingPoint(replay(wholeDraft(drafting)!, settings));
    const second = runs.find((run) => thinksAgainAt(run, settings, point));
    return second && hasSignal(second, settings) ? [second] : [drafting, ...(second ? [second] : [])];
  }
  if (!methodOf(settings).steers) return [first];
  return [...runs.filter(isBaseline), ...steeredRuns(runs, settings, deltaOf(shown())).slice(0, 1)];
}

/** Whether a document shows what its case's title and note are about: the recording, at the case's own settings. */
export function showsCaptioned(document: PageDocument): boolean {
  const { opening, origin, settings } = document;
  if (!opening) return false;
  const { scene } = opening;
  const [ours, theirs] = [withMethodDefaults(settings), withMethodDefaults(scene.settings)];
  const isAsRecorded = methodOf(scene.settings).reads.every(
    (name) => theirs[name] === null || fingerprint([ours[name]]) === fingerprint([theirs[name]]),
  );
  return (
    Boolean(scene.settings.plugins) ||
    (origin?.recorded === true && isSameSubject(scene, document) && isAsRecorded)
  );
}

function shownCaption(): Caption | undefined {
  return showsCaptioned(shown()) ? openCase()?.link.caption : undefined;
}

/** The result on screen. Undefined where the tab shows none. */
export function resultLink(): Link | undefined {
  const scene = tabScene();
  if (!scene) return undefined;
  const runs = visibleRuns(scene);
  if (runs.length === 0) return undefined;
  const { layer, alpha, signal } = scene.settings;
  const effects = scene.effects?.map((effect) =>
    effect.layer === layer && effect.alpha === alpha
      ? effect
      : { ...effect, shifts: undefined, next: undefined },
  );
  const snapshot = snapshotOf({ ...scene, runs, effects, signals: [signal] });
  return { tab: useView.getState().tab, snapshot, delta: shownDelta(), caption: shownCaption() };
}

/** The open tab's runs as a case, which keeps every signal and every setting that was tried. */
export function shownCase(): Case | undefined {
  const scene = tabScene();
  if (!scene) return undefined;
  const title = `${methodOf(scene.settings).label}: ${scene.question.question.trim().slice(0, 80)}`;
  return { title, note: '', ...shownCaption(), snapshot: snapshotOf(scene) };
}
