/** What is on screen, as a link or a case would hold it. */
import { fingerprint } from '../../core/hash.ts';
import type { Run } from '../../core/run.ts';
import { sharedPart } from '../../core/settings.ts';
import { methodOf, TRAIT_SETTINGS } from '../../methods/table.ts';
import type { Caption, Case } from '../../share/cases/case.ts';
import type { Link } from '../../share/link.ts';
import { MAX_SNAPSHOT_RUNS, type Scene, snapshotOf } from '../../share/snapshot.ts';
import { haltingPoint, replay, wholeDraft } from '../../utd/replay.ts';
import { SIGNAL_NAMES } from '../../utd/signals.ts';
import { critiquesIfUnsure, haltsAt } from '../deliberate.ts';
import { useModel } from '../model.ts';
import { useQuestion } from '../question.ts';
import { useRuns } from '../runs.ts';
import { deliberationMethod, steeringMethod, useSettings } from '../settings.ts';
import { deltaOf } from '../sources.ts';
import { steeredRuns } from '../steer.ts';
import { useView } from '../view.ts';
import { currentReceived, isSameSubject, type Received, useReceived } from './received.ts';

/** The case that the Cases tab has open. */
function openCase(): Received | undefined {
  const { tab, caseOpen } = useView.getState();
  return tab === 'cases' && caseOpen ? currentReceived() : undefined;
}

/** The open case, if a plug-in made it. Its runs and settings are not among the page's own. */
function pluginScene(): Scene | undefined {
  const scene = openCase()?.scene;
  return scene?.settings.plugins && scene;
}

/** The method whose result the open tab shows. */
function shownMethod(): string | undefined {
  const { tab } = useView.getState();
  if (tab === 'steer') return steeringMethod(useSettings.getState());
  if (tab === 'deliberate') return deliberationMethod(useSettings.getState());
  return openCase()?.scene.settings.method;
}

function settingsScene(): Scene {
  const settings = useSettings.getState();
  return {
    model: useModel.getState().info ?? currentReceived()?.scene.model ?? useRuns.getState().origin?.model,
    question: useQuestion.getState(),
    settings: pluginScene()?.settings ?? { ...settings, method: shownMethod() ?? settings.method },
    runs: [],
    signals: SIGNAL_NAMES,
  };
}

async function evaluationParts(): Promise<Pick<Link, 'plan' | 'dataset'>> {
  const [{ usePlan }, { useData }] = await Promise.all([
    import('../evaluate/plan.ts'),
    import('../evaluate/data.ts'),
  ]);
  const { dataset } = useData.getState();
  return {
    plan: usePlan.getState(),
    dataset: dataset && { name: dataset.name, fingerprint: fingerprint(dataset.questions) },
  };
}

/** Everything but the result. */
export async function settingsLink(): Promise<Link> {
  const { tab } = useView.getState();
  const link = { tab, snapshot: snapshotOf(settingsScene()), caseId: openCase()?.link.caseId };
  return tab === 'evaluate' ? { ...link, ...(await evaluationParts()) } : link;
}

/** Every finished run of the page, of any tab. */
export function allRuns(): Scene | undefined {
  const { origin, runs } = useRuns.getState();
  if (!origin || runs.length === 0) return undefined;
  const { model, question, settings, signals = SIGNAL_NAMES } = origin;
  return { model, question, settings, signals, runs: runs.slice(0, MAX_SNAPSHOT_RUNS) };
}

const isBaseline = ({ settings }: Run): unknown => methodOf(settings).baseline || methodOf(settings).waits;

/** The open tab's runs, also those that its sliders have left, with the question that they answer. */
function tabScene(): Scene | undefined {
  if (pluginScene()) return pluginScene();
  const method = shownMethod();
  const all = allRuns();
  if (!all || !method) return undefined;
  const page = { ...useSettings.getState(), method };
  const runs = methodOf(page).steers
    ? [...all.runs.filter(isBaseline), ...steeredRuns(all.runs, page, deltaOf(), ...TRAIT_SETTINGS.steers)]
    : all.runs.filter(({ settings }) => settings.method === method);
  const settings = { ...page, ...sharedPart(all.settings) };
  return runs.length > 0 ? { ...all, runs, settings } : undefined;
}

function visibleRuns({ runs, settings }: Scene): Run[] {
  const first = runs[0]!;
  if (settings.plugins) return runs;
  if (critiquesIfUnsure(settings)) {
    const point = haltingPoint(replay(wholeDraft(first)!, { ...settings, tau: settings.tau! }));
    return [runs.find((run) => haltsAt(run, point)) ?? first];
  }
  if (!methodOf(settings).steers) return [first];
  return [...runs.filter(isBaseline), ...steeredRuns(runs, settings, deltaOf()).slice(0, 1)];
}

/** A note on one result must not be passed off as being about a rerun. */
function shownCaption(): Caption | undefined {
  const { received } = useReceived.getState();
  const { origin } = useRuns.getState();
  const isRecording = received && origin?.recorded && isSameSubject(received.scene, origin);
  return isRecording || pluginScene() ? received!.link.caption : undefined;
}

/** The result on screen. Undefined where the tab shows none. */
export function resultLink(): Link | undefined {
  const scene = tabScene();
  if (!scene) return undefined;
  const snapshot = snapshotOf({ ...scene, runs: visibleRuns(scene), signals: [scene.settings.signal] });
  return { tab: useView.getState().tab, snapshot, caption: openCase() && shownCaption() };
}

/** The open tab's runs as a case, which keeps every signal and every setting that was tried. */
export function shownCase(): Case | undefined {
  const scene = tabScene();
  if (!scene) return undefined;
  const title = `${methodOf(scene.settings).label}: ${scene.question.question.trim().slice(0, 80)}`;
  return { title, note: '', ...shownCaption(), snapshot: snapshotOf(scene) };
}
