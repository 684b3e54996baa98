/** Keeps the user's preferences: this tab's for a reload, and the latest of every tab's for a new one. */
import { z } from 'zod';
import { modelInfoSchema } from '../../core/model-info.ts';
import { readKept, writeKept } from '../kept.ts';
import { NO_PREFERENCES, preferencesSchema, standInSchema, withChanges } from './preferences.ts';
import { onDocumentChange, ownDocument, type PageDocument, update } from './store.ts';

const KEY = 'thinktwice.preferences';

export const keptSchema = z.object({
  preferences: preferencesSchema,
  model: modelInfoSchema.optional(),
  advice: z.object({
    threshold: z.object({ signal: z.string(), tau: z.number() }).optional(),
    trigger: z.object({ name: z.string(), hash: z.string() }).optional(),
    standIn: standInSchema.optional(),
  }),
});
type Kept = z.infer<typeof keptSchema>;

export const keptPart = ({ preferences, model, advice }: PageDocument): Kept => ({
  preferences,
  model,
  advice,
});

const read = (area: 'localStorage' | 'sessionStorage'): Kept | undefined =>
  keptSchema.safeParse(readKept(KEY, area)).data;

/** `fromHistory` is what this tab's entry in the browser's history holds. */
export function resumePreferences(fromHistory?: Kept): void {
  update(ownDocument, read('sessionStorage') ?? fromHistory ?? read('localStorage') ?? {});
  writeKept(KEY, keptPart(ownDocument.getState()), 'sessionStorage');
  // Those of an earlier release come from its address, and are in no storage yet.
  if (fromHistory && !read('localStorage')) writeKept(KEY, keptPart(ownDocument.getState()));
  onDocumentChange((document, now, before) => {
    const kept = keptPart(now);
    if (
      document !== ownDocument ||
      Object.entries(kept).every(([name, part]) => part === before[name as 'model'])
    )
      return;
    writeKept(KEY, kept, 'sessionStorage');
    const others = read('localStorage')?.preferences ?? NO_PREFERENCES;
    writeKept(KEY, { ...kept, preferences: withChanges(others, before.preferences, now.preferences) });
  });
}
