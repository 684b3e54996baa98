/** What an entry of the browser's history holds: both documents and the place, so that Back and reload bring them. */
import { isEqual } from 'es-toolkit/predicate';
import { z } from 'zod';
import { type Run, TOKEN_SIGNALS } from '../../core/run.ts';
import { isSameSubject } from '../../methods/identity.ts';
import { isSameModel } from '../../core/model-info.ts';
import { type Link, linkSchema } from '../../share/link.ts';
import {
  packBranches,
  packedBranchesSchema,
  type Snapshot,
  snapshotOf,
  snapshotSchema,
  unpackBranches,
} from '../../share/snapshot.ts';
import { keptPart, keptSchema } from '../document/keep.ts';
import { answersIn, documentOf, preferencesIn, sceneOf } from '../document/open.ts';
import { handedOver } from '../document/preferences.ts';
import {
  type DocumentStore,
  NO_ANSWERS,
  OPENING_KINDS,
  ownDocument,
  type PageDocument,
  update,
} from '../document/store.ts';
import { useModel } from '../model.ts';
import { SECTIONS, useView } from '../view.ts';
import { allRuns } from './capture.ts';

const ENTRY_VERSION = 2;

const savedSchema = keptSchema.extend({
  /** The runs that the user made. A recording is at hand without them. */
  made: snapshotSchema.optional(),
  /** Apart from the runs, since those of a recording can have branches too. */
  branches: packedBranchesSchema.optional(),
});
type Saved = z.infer<typeof savedSchema>;

const entrySchema = z.object({
  version: z.literal(ENTRY_VERSION),
  place: z.object({ tab: z.string(), section: z.enum(SECTIONS), trains: z.enum(['trigger', 'model']) }),
  own: savedSchema,
  opened: savedSchema.extend({ id: z.string(), kind: z.enum(OPENING_KINDS), link: linkSchema }).optional(),
});
export type Entry = z.infer<typeof entrySchema>;

const snapshots = new WeakMap<Run[], Snapshot | undefined>();

function saved(document: PageDocument): Saved {
  const { runs, origin } = document;
  const scene = origin?.recorded ? undefined : allRuns(document);
  if (!snapshots.has(runs)) snapshots.set(runs, scene && snapshotOf(scene));
  return {
    ...keptPart(document),
    made: snapshots.get(runs),
    branches: packBranches(document.branches, TOKEN_SIGNALS),
  };
}

export function entryNow(): Entry {
  const { tab, section, trains, opened } = useView.getState();
  const other = opened?.getState();
  const { id, kind, link } = other?.opening ?? {};
  return {
    version: ENTRY_VERSION,
    place: { tab, section, trains },
    own: saved(ownDocument.getState()),
    opened: other && { ...saved(other), id: id!, kind: kind!, link: link! },
  };
}

const firstEntrySchema = z.object({
  version: z.literal(1),
  received: linkSchema.optional(),
  own: snapshotSchema.optional(),
  caseOpen: z.boolean(),
});

/** An entry of version 1 has one set of settings, in its address: those of what was opened, or else the user's. */
function migrated(state: unknown, address?: Link): Entry | undefined {
  const first = firstEntrySchema.safeParse(state).data;
  if (!first) return undefined;
  const { received, own: made, caseOpen } = first;
  const now = entryNow();
  const shown = address && {
    preferences: preferencesIn(address, sceneOf(address)),
    model: address.snapshot.model,
    advice: {},
    made,
  };
  const tab = address?.tab ?? now.place.tab;
  const place = { ...now.place, tab };
  if (!shown || !received) return { ...now, place, own: shown ?? { ...now.own, made }, opened: undefined };
  // A case that was closed stayed open in Deliberate and Steer.
  const isCase = tab === 'cases' && caseOpen;
  const link = { ...received, tab: isCase || tab !== 'cases' ? tab : 'deliberate' };
  return {
    ...now,
    place,
    opened: { ...shown, id: crypto.randomUUID(), kind: isCase ? 'case' : 'link', link },
  };
}

/** Undefined where the address was typed or followed, and has not been shown yet. */
export function readEntry(state: unknown, address?: Link): Entry | undefined {
  return entrySchema.safeParse(state).data ?? migrated(state, address);
}

/** Runs in memory stay where they answer the same, since they are at least as many and have their alternatives. */
export function restoreRuns(document: DocumentStore, { made, branches }: Partial<Saved> = {}): void {
  const { origin, opening } = document.getState();
  const scene = made && sceneOf({ snapshot: made });
  const wanted = scene ?? document.getState();
  if (
    origin &&
    isSameSubject(origin, wanted) &&
    (!scene || (!origin.recorded && isSameModel(origin.model, scene.model)))
  )
    return;
  if (scene) update(document, answersIn(scene, false));
  else if (opening) update(document, answersIn(opening.scene, true));
  else if (!origin?.recorded) update(document, NO_ANSWERS);
  if (branches) update(document, { branches: unpackBranches(branches) });
}

/** The user's own settings stay fitted to the loaded model. */
export function restoreOwn({ preferences: kept, model, advice, ...answers }: Saved): void {
  const { info } = useModel.getState();
  const preferences = info && advice.standIn ? handedOver(kept, info) : kept;
  const isNew = !isEqual(preferences, ownDocument.getState().preferences);
  update(ownDocument, { ...(isNew && { preferences }), ...(!info && { model, advice }) });
  restoreRuns(ownDocument, answers);
}

export function restorePlace({ place, opened: kept }: Entry): void {
  let { opened } = useView.getState();
  if (kept) {
    const { id, kind, link, preferences, model, advice, branches } = kept;
    if (opened?.getState().opening!.id !== id) {
      opened = documentOf({ id, kind, link, scene: sceneOf(link) });
      if (branches) update(opened, { branches: unpackBranches(branches) });
    }
    update(opened, { preferences, model, advice });
    restoreRuns(opened, kept);
  }
  useView.setState({ ...place, opened: kept && opened, talkStep: undefined });
}
