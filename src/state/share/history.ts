/** An entry's address holds the settings, and its state the runs, so back and reload bring both. */
import { z } from 'zod';
import { fingerprint } from '../../core/hash.ts';
import { decodeLink, encodeLink, type Link, LINK_VERSION, linkSchema } from '../../share/link.ts';
import { type Scene, snapshotOf, snapshotSchema } from '../../share/snapshot.ts';
import { SIGNAL_NAMES } from '../../utd/signals.ts';
import { fetchFirstScreen } from '../recording.ts';
import { useRuns } from '../runs.ts';
import { useView } from '../view.ts';
import { allRuns, settingsLink } from './capture.ts';
import { currentReceived, isSameSubject, useReceived } from './received.ts';
import { receive, sceneOf, showSceneRuns, showSceneSettings } from './show.ts';

const entrySchema = z.object({
  version: z.literal(LINK_VERSION),
  received: linkSchema.optional(),
  own: snapshotSchema.optional(),
  caseOpen: z.boolean(),
});

/** What the current entry's address says, part by part; and which parts made it differ from the one before. */
let written: { parts: Record<string, string>; changed: string } | undefined;

function partsOf(
  { question, settings }: Pick<Scene, 'question' | 'settings'>,
  { plan, tab, caseId }: Partial<Link>,
): Record<string, string> {
  const place = [tab, caseId, useView.getState().caseOpen];
  const parts = { ...settings, ...plan, question, place };
  return Object.fromEntries(Object.entries(parts).map(([name, value]) => [name, fingerprint([value])]));
}

function entryNow(): z.infer<typeof entrySchema> {
  const received = currentReceived()?.link;
  // The first screen's recording is the only one with alternatives, and is fetched again to keep them.
  const { origin, runs } = useRuns.getState();
  const isFirstScreen = origin?.recorded && runs[0]?.phases[0]?.tokens[0]?.top;
  const own = received?.snapshot.runs.length || isFirstScreen ? undefined : allRuns();
  return {
    version: LINK_VERSION,
    received,
    own: own && snapshotOf(own),
    caseOpen: useView.getState().caseOpen,
  };
}

/** Going on with the same control rewrites the entry, so one step back undoes the whole of it. */
export async function record(): Promise<void> {
  const from = location.hash;
  // An address without a fragment stands for the first screen.
  const first = written ? undefined : await firstScreen().catch(() => undefined);
  if (first) written ??= { parts: partsOf(first, { tab: 'deliberate' }), changed: '' };
  const link = await settingsLink();
  const [parts, entry] = [partsOf(link.snapshot, link), entryNow()];
  const changed = Object.keys(parts)
    .filter((name) => parts[name] !== written?.parts[name])
    .join();
  const fragment = await encodeLink(link);
  if (location.hash !== from) return;
  if (changed === '') return history.replaceState(entry, '');
  const goesOn = changed === written?.changed && !changed.includes('place');
  history[goesOn ? 'replaceState' : 'pushState'](entry, '', fragment);
  written = { parts, changed };
}

async function firstScreen(): Promise<Scene> {
  const { runs } = await fetchFirstScreen();
  return { ...runs[0], runs, signals: SIGNAL_NAMES };
}

async function recordingFor(scene: Scene): Promise<Scene | undefined> {
  const recording = await firstScreen().catch(() => undefined);
  const isOfModel = recording?.model?.revision === scene.model?.revision;
  return recording && isOfModel && isSameSubject(recording, scene) ? recording : undefined;
}

/** What a link without a result can show: the case that it names, or a recording that fits it. */
async function openSettingsLink(link: Link, signal: AbortSignal): Promise<void> {
  const named = link.caseId && (await (await import('../cases/store.ts')).findCase(link.caseId));
  const recording = named ? undefined : await recordingFor(sceneOf(link));
  signal.throwIfAborted();
  receive(named || link);
  if (recording) showSceneRuns(recording);
}

export async function restore(signal: AbortSignal): Promise<void> {
  const link = await decodeLink(location.hash);
  const entry = entrySchema.safeParse(history.state).data;
  const scene = link ? sceneOf(link) : await firstScreen();
  signal.throwIfAborted();
  const { origin } = useRuns.getState();
  // Live runs of the same question stay, so that the sliders go on asking the model.
  const keeps = entry && origin && !origin.recorded && isSameSubject(origin, scene);
  const received = entry?.received ?? (link && scene.runs.length > 0 ? link : undefined);
  const source = entry?.own ? { snapshot: entry.own } : received;
  useReceived.setState({ received: received && { link: received, scene: sceneOf(received) } });
  if (link && !entry && !received) await openSettingsLink(link, signal);
  else if (!keeps) showSceneRuns(source ? sceneOf(source) : ((await recordingFor(scene)) ?? scene));
  showSceneSettings(scene);
  if (link?.plan) (await import('../evaluate/plan.ts')).changePlan(link.plan);
  const tab = scene.settings.plugins ? 'cases' : (link?.tab ?? 'deliberate');
  const hasCase = tab === 'cases' && !!currentReceived()?.scene.runs.length;
  useView.setState({ tab, caseOpen: hasCase && (entry?.caseOpen ?? true) });
  const shown = await settingsLink();
  written = { parts: partsOf(shown.snapshot, shown), changed: '' };
}
