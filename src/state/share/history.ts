/** Keeps the address bar and the browser's history in step with the page. */
import { methodOf } from '../../methods/table.ts';
import { isEqual } from 'es-toolkit/predicate';
import { decodeLink, encodeLink, type Link } from '../../share/link.ts';
import { resumePreferences } from '../document/keep.ts';
import { answersIn, openLink, preferencesIn, sceneOf } from '../document/open.ts';
import { onDocumentChange, ownDocument, shown, shownDocument, update } from '../document/store.ts';
import { recordingFor, showRecording } from '../recording.ts';
import { createTask } from '../task.ts';
import { useView } from '../view.ts';
import { settingsLink } from './capture.ts';
import { entryNow, readEntry, restoreOwn, restorePlace, restoreRuns } from './entry.ts';

/** A drag or a burst of typing makes one entry. Browsers also limit how often history may be written. */
const REST_MILLISECONDS = 300;

/** Opens an address, and holds the reason if that fails. */
export const addressTask = createTask();

type Parts = Record<string, unknown>;

/** What the current entry stands for, part by part; and which parts made it differ from the one before. */
let written: { parts: Parts; changed: string } | undefined;
let timer: ReturnType<typeof setTimeout> | undefined;

function partsNow(): Parts {
  const { tab, section, trains, opened } = useView.getState();
  const { general, byModel, plan, question, data } = shown().preferences;
  const models = Object.entries(byModel).flatMap(([owner, own]) =>
    Object.entries(own).map(([name, value]) => [`${name} ${owner}`, value]),
  );
  const place = [tab, section, trains, opened?.getState().opening!.id];
  return { ...general, ...Object.fromEntries(models), ...plan, question, data, place };
}

/** Going on with the same control rewrites the entry, so one step back undoes the whole of it. */
function record(): void {
  if (!written) return;
  const parts = partsNow();
  const changed = Object.keys({ ...written.parts, ...parts })
    .filter((name) => !isEqual(parts[name], written!.parts[name]))
    .sort()
    .join();
  const goesOn = changed === '' || (changed === written.changed && !changed.includes('place'));
  history[goesOn ? 'replaceState' : 'pushState'](entryNow(), '');
  const mine = (written = { parts, changed: changed || written.changed });
  // An address that nobody has changed stays as it came: bare, or a link with its result.
  if (mine.changed === '') return;
  settingsLink()
    .then(encodeLink)
    .then((fragment) => written === mine && history.replaceState(history.state, '', fragment))
    // A page that can't write its address still works.
    .catch(console.warn);
}

function recordAfter(milliseconds: number): void {
  clearTimeout(timer);
  timer = setTimeout(record, milliseconds);
}

/** A link without a result shows the case that it names, or a recording that fits it. */
async function openAddress(link: Link, signal: AbortSignal): Promise<void> {
  const scene = sceneOf(link);
  const hasRuns = scene.runs.length > 0;
  const named = !hasRuns && link.caseId && (await (await import('../cases/store.ts')).findCase(link.caseId));
  const recording = hasRuns || named ? undefined : await recordingFor(scene);
  signal.throwIfAborted();
  if (named) {
    openLink('case', named);
    return update(shownDocument(), { preferences: preferencesIn(link, scene) });
  }
  const isCase = hasRuns && (link.tab === 'cases' || scene.settings.plugins !== undefined);
  // The Cases tab has nothing to show without a run, and the others that are not named here have no settings.
  const home = methodOf(scene.settings).steers ? 'steer' : 'deliberate';
  const tab = isCase ? 'cases' : ['deliberate', 'steer', 'evaluate'].includes(link.tab) ? link.tab : home;
  openLink(isCase ? 'case' : 'link', { ...link, tab }, scene);
  if (recording) update(shownDocument(), answersIn(recording, true));
  if (link.tab === 'train' || (link.tab === 'cases' && !isCase && !link.caseId))
    useView.setState({ tab: link.tab });
}

/** Shows what the address and its entry name. An entry stands, whatever has become of its address. */
function follow(isFirst: boolean): Promise<void> {
  clearTimeout(timer);
  written = undefined;
  const state: unknown = history.state;
  const known = readEntry(state);
  return addressTask.start(async ({ signal }) => {
    const decoding = decodeLink(location.hash);
    const link = await decoding.catch(() => undefined);
    signal.throwIfAborted();
    const entry = known && readEntry(state, link);
    try {
      if (isFirst) {
        resumePreferences(entry?.own);
        restoreRuns(ownDocument, entry?.own);
      } else if (entry) restoreOwn(entry.own);
      if (entry) restorePlace(entry);
      else if (await decoding) await openAddress(link!, signal);
      else useView.setState({ opened: undefined });
    } finally {
      if (!signal.aborted) {
        written = { parts: partsNow(), changed: '' };
        record();
      }
    }
  });
}

/** Shows the page's first address, and from then on records what the user does. */
export async function startHistory(): Promise<void> {
  addEventListener('popstate', () => void follow(false).then(showRecording));
  onDocumentChange((_, now, before) => {
    if (
      (['preferences', 'settings', 'model', 'runs', 'branches', 'opening'] as const).some(
        (part) => now[part] !== before[part],
      )
    )
      recordAfter(REST_MILLISECONDS);
  });
  useView.subscribe((now, before) => {
    if ((['tab', 'section', 'trains', 'opened'] as const).some((part) => now[part] !== before[part]))
      recordAfter(0);
  });
  await follow(true);
}
