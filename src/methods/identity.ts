/** What makes a run this one: its model and subject, the settings that its method reads, and the file of its Δ. */
import { fingerprint } from '../core/hash.ts';
import type { Run, Steering } from '../core/run.ts';
import { type MethodSetting, type Settings, sharedSettings, withMethodDefaults } from '../core/settings.ts';
import { methodOf } from './table.ts';

/** A trigger or a control vector, wherever its file is. */
export type DeltaFile = NonNullable<Steering['file']>;

/** Stands for a trigger or vector that nobody has named. */
export const UNNAMED_FILE: DeltaFile = { name: '', hash: '' };

/** How a run is made, given its model and subject. */
export interface Recipe {
  settings: Settings;
  /** Absent where Δ comes from the question's own pair, or replaces that. */
  file?: DeltaFile;
}

export type Subject = Pick<Run, 'question' | 'settings'>;

/** Whether two have one question and one set of shared settings, so that their runs can stand side by side. */
export function isSameSubject(a: Subject, b: Subject): boolean {
  return (
    (a.question === b.question || fingerprint(a.question) === fingerprint(b.question)) &&
    sharedSettings(a.settings) === sharedSettings(b.settings)
  );
}

export function recipeOf({ settings, steering }: Pick<Run, 'settings' | 'steering'>): Recipe {
  const readsFile = settings.source === 'trigger' || settings.source === 'vector';
  return { settings, file: steering?.file ?? (readsFile ? UNNAMED_FILE : undefined) };
}

/** Whether a run was made by a recipe, except perhaps in the settings that are `free`. */
export function follows(run: Run, { settings, file }: Recipe, ...free: readonly MethodSetting[]): boolean {
  const [theirs, ours] = [withMethodDefaults(run.settings), withMethodDefaults(settings)];
  // The protocol belongs to the subject.
  const agrees = (name: MethodSetting): boolean =>
    free.includes(name) || name === 'protocol' || JSON.stringify(theirs[name]) === JSON.stringify(ours[name]);
  return (
    run.settings.method === settings.method &&
    methodOf(settings).reads.every(agrees) &&
    // A run that added no Δ has read no file.
    (!run.steering?.norm || recipeOf(run).file?.hash === file?.hash)
  );
}
