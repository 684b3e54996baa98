import { expect, it } from 'vitest';
import { changedSettingsSchema, settingsSchema } from '../../src/core/settings.ts';
import { defaultSettings, SMALL_MODEL } from '../../src/methods/settings.ts';
import { snapshotOf, snapshotSchema, unpackScene } from '../../src/share/snapshot.ts';
import { scriptedRun } from '../support/scripted-run.ts';

it('opens stored settings that lack any field but their version, so that a new field breaks none', () => {
  const { grading, ...whole } = defaultSettings(SMALL_MODEL);
  expect(grading).toBe('text');
  expect(Object.keys(settingsSchema.parse({ version: 1 }))).toEqual(Object.keys(whole));
});

it('keeps defaults out of a run’s changes, where they would overwrite its snapshot’s settings', async () => {
  expect(changedSettingsSchema.parse({ alpha: 2 })).toEqual({ alpha: 2 });
  const { run } = await scriptedRun({ method: 'wait', maxTokens: 9, seed: 4 });
  const snapshot = snapshotSchema.parse(snapshotOf({ ...run, runs: [run], signals: ['surprisal'] }));
  expect(unpackScene(snapshot).runs[0].settings).toEqual(run.settings);
});
