/** The probes that were fitted or opened in this browser. */
import type { Settings } from '../core/settings.ts';
import type { Probe } from '../utd/probe.ts';
import { withChoices } from './document/preferences.ts';
import { ownDocument, update } from './document/store.ts';

/** Those of this visit, which a full storage may have no room for. */
const opened: Probe[] = [];

/** The probe that settings name, if this browser has it. */
export async function probeOf({ probe }: Pick<Settings, 'probe'>): Promise<Probe | undefined> {
  if (!probe) return undefined;
  const isNamed = ({ hash }: Probe): boolean => hash === probe.hash;
  const { listRecent } = await import('./files/recent.ts');
  return opened.find(isNamed) ?? (await listRecent('probes')).find(isNamed);
}

/** Makes a probe the signal of the user's own gate, with the model that it was fitted to. */
export async function adoptProbe(probe: Probe): Promise<void> {
  opened.push(probe);
  const { preferences } = ownDocument.getState();
  const choice = { signal: 'probe', probe: { name: probe.name, hash: probe.hash } };
  update(ownDocument, { preferences: withChoices(preferences, choice, probe.model) });
  await (await import('./files/recent.ts')).keepRecent('probes', probe);
}
