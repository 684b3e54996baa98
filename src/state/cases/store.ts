/** The gallery, the user's own cases, and those just mined. */
import { create } from 'zustand';
import { type Caption, type Case, caseId, GALLERY, parseCases } from '../../share/cases/case.ts';
import type { Mined } from '../../share/cases/mine.ts';
import type { StoredCase } from '../../share/cases/store.ts';
import type { Link } from '../../share/link.ts';
import { fetchPublicText } from '../../worker/public-file.ts';
import { openLink } from '../document/open.ts';
import { shown, shownDocument, update } from '../document/store.ts';
import { keepCurrent, offerUndo } from '../stored-work.ts';
import { createTask } from '../task.ts';
import { useView } from '../view.ts';
import { runJob } from '../worker-client.ts';

interface CasesState {
  gallery: StoredCase[];
  own: StoredCase[];
  /** Why some of the user's own could not be read. */
  faults: string[];
  /** The cases last mined from logs, until they are saved. */
  mined?: { cases: StoredCase[]; tally: Mined['tally'] };
}

export const useCases = create<CasesState>(() => ({ gallery: [], own: [], faults: [] }));

export const galleryTask = createTask();
export const ownTask = createTask();
export const changeTask = createTask();
export const mineTask = createTask();

const withId = (item: Case): StoredCase => ({ id: caseId(item), item });

function linkOf({ id, item: { snapshot, ...caption } }: StoredCase): Link {
  return { tab: 'cases', snapshot, caption, caseId: id };
}

export function loadGallery(): Promise<void> {
  return galleryTask.start(async () => {
    if (useCases.getState().gallery.length > 0) return;
    const cases = parseCases(await fetchPublicText(GALLERY, document.baseURI), 'The gallery');
    useCases.setState({ gallery: cases.map(withId) });
  });
}

export function listOwn(): Promise<void> {
  return ownTask.start(async ({ signal }) => {
    const { cases: own, faults } = await runJob('listCases', undefined, { signal });
    useCases.setState({ own, faults });
  });
}

keepCurrent('cases', listOwn);

export async function findCase(id: string): Promise<Link | undefined> {
  await Promise.all([loadGallery(), listOwn()]);
  const { gallery, own } = useCases.getState();
  const found = [...gallery, ...own].find((entry) => entry.id === id);
  return found && linkOf(found);
}

export function openCase(entry: StoredCase): void {
  openLink('case', linkOf(entry));
}

/** The list that a case stands in, for stepping through it. */
export function neighboursOf(id: string | undefined): StoredCase[] {
  const { gallery, own, mined } = useCases.getState();
  return [gallery, own, mined?.cases ?? []].find((list) => list.some((entry) => entry.id === id)) ?? [];
}

/** Throws if it fails. */
export async function saveCases(add: Case[], remove?: string): Promise<string[]> {
  const ids = await runJob('changeCases', { add, remove });
  await listOwn();
  return ids;
}

/** Throws if it fails. */
export async function removeCase(id: string, name: string): Promise<void> {
  offerUndo({ kind: 'cases', name, bin: await runJob('removeCase', id) });
  await listOwn();
}

/** Saves the open case with this caption, in place of the user's earlier copy. */
export async function annotate(caption: Caption): Promise<void> {
  const [document, opening] = [shownDocument(), shown().opening!];
  const item = { ...caption, snapshot: opening.link.snapshot };
  const [id] = await saveCases([item], opening.link.caseId);
  update(document, { opening: { ...opening, kind: 'case', link: linkOf({ id: id!, item }) } });
}

/** A single case opens at once. False where all were here already. Throws if it fails. */
export async function importCases(file: File): Promise<boolean> {
  const { ids, isNew } = await runJob('importCases', file);
  await listOwn();
  const only = ids.length === 1 && useCases.getState().own.find(({ id }) => id === ids[0]);
  if (only) openCase(only);
  else useView.setState({ tab: 'cases', opened: undefined });
  return isNew;
}

export function mine(logs: (File | string)[]): Promise<void> {
  return mineTask.start(async ({ signal }) => {
    const { cases, tally } = await runJob('mineLogs', logs, { signal });
    useCases.setState({ mined: { cases: cases.map(withId), tally } });
  });
}
