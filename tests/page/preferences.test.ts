import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { hashOf } from '../../src/core/hash.ts';
import { DEFAULT_PROMPTS } from '../../src/prompting/prompts.ts';
import {
  choicesFor,
  handedOver,
  NO_PREFERENCES,
  settingsFrom,
  withChanges,
  withChoices,
} from '../../src/state/document/preferences.ts';
import { STARTERS } from '../../src/steering/trigger/starters.ts';

const small = {
  name: 'lab/small',
  revision: 'a'.repeat(40),
  layers: 8,
  parameters: 1e6,
  contextLength: 2048,
};
const thinker = {
  name: 'lab/thinker',
  revision: 'b'.repeat(40),
  layers: 36,
  parameters: 3e9,
  contextLength: 8192,
  thinking: 'on',
  defaults: { temperature: 0.6 },
};
const settingsOf = (preferences, model, advice = {}) =>
  settingsFrom(choicesFor(preferences, model), model, advice);

test('a model’s own choices wait for it, and the others outlast it', () => {
  const chosen = withChoices(
    NO_PREFERENCES,
    { tau: 1.5, layer: 2, window: 3, temperature: 1, maxTokens: 9 },
    small,
  );
  expect(settingsOf(chosen, thinker)).toMatchObject({
    tau: 0.8,
    layer: 18,
    window: 3,
    temperature: 0.6,
    maxTokens: 4096,
  });
  const both = withChoices(chosen, { tau: 0.2, maxTokens: 99 }, thinker);
  expect(settingsOf(both, small)).toMatchObject({ tau: 1.5, layer: 2, temperature: 1, maxTokens: 9 });
});

test('a stand-in has its recording’s settings, until thinking is turned on', () => {
  const advice = { standIn: { thinking: 'off', temperature: 0, maxTokens: 256 } };
  expect(settingsOf(NO_PREFERENCES, thinker, advice)).toMatchObject(advice.standIn);
  expect(settingsOf(withChoices(NO_PREFERENCES, { thinking: 'on' }, thinker), thinker, advice)).toMatchObject(
    {
      temperature: 0.6,
      maxTokens: 4096,
    },
  );
});

test('the first model takes over what was chosen on a stand-in, except its τ and layer', () => {
  const choices = { tau: 1.5, layer: 2, temperature: 1, maxTokens: 9, options: 'hidden' };
  const chosen = handedOver(withChoices(NO_PREFERENCES, choices), small);
  const { tau, layer } = settingsOf(NO_PREFERENCES, small);
  expect(settingsOf(chosen, small)).toMatchObject({ ...choices, tau, layer });
  expect(settingsOf(chosen, thinker)).toEqual(settingsOf(NO_PREFERENCES, thinker));
});

test('τ follows the advice until it is chosen, and another signal frees it', () => {
  const advice = { threshold: { signal: 'surprisal', tau: 0.66 } };
  const pinned = withChoices(NO_PREFERENCES, { tau: 2 }, small);
  const taus = [
    NO_PREFERENCES,
    pinned,
    withChoices(pinned, { tau: undefined }, small),
    withChoices(pinned, { signal: 'entropy' }, thinker),
  ];
  expect(taus.map((preferences) => settingsOf(preferences, small, advice).tau)).toEqual([0.66, 2, 0.66, 1.8]);
});

test('choices that need thinking give way without it, and come back with it', () => {
  const chosen = withChoices(NO_PREFERENCES, { positions: 'thinking' }, thinker);
  const off = withChoices(chosen, { thinking: 'off' }, thinker);
  expect(settingsOf(off, thinker)).toMatchObject({ positions: 'all', maxTokens: 512 });
  expect(settingsOf(withChoices(off, { thinking: 'on' }, thinker), thinker).positions).toBe('thinking');
});

test('what two tabs keep together is what one would have chosen in the same order', () => {
  const change = fc.oneof(
    fc.record({ window: fc.integer({ min: 1, max: 1e6 }) }),
    fc.record({ tau: fc.integer({ min: 1, max: 1e6 }) }),
    fc.record({ prompts: fc.record({ wait: fc.uuid() }) }),
    fc.record({ prompts: fc.record({ critique: fc.uuid() }) }),
  );
  fc.assert(
    fc.property(
      fc.uniqueArray(fc.tuple(fc.nat(1), fc.constantFrom(small, thinker), change), {
        selector: ([, , one]) => JSON.stringify(one),
      }),
      (steps) => {
        const tabs = [NO_PREFERENCES, NO_PREFERENCES];
        let [kept, alone] = tabs;
        for (const [at, model, choices] of steps) {
          const before = tabs[at];
          tabs[at] = withChoices(before, choices, model);
          kept = withChanges(kept, before, tabs[at]);
          alone = withChoices(alone, choices, model);
        }
        expect(kept).toEqual(alone);
      },
    ),
    { seed: 1 },
  );
});

test('a prompt that is set back to its default is no longer a choice', () => {
  const edited = withChoices(NO_PREFERENCES, { prompts: { wait: 'Hold on,' } });
  expect(withChoices(edited, { prompts: DEFAULT_PROMPTS }).general.prompts).toEqual({});
});

test.each(STARTERS)('the starter trigger of $model is known by its hash', ({ path, hash }) => {
  expect(hashOf(readFileSync(`public/${path}`))).toBe(hash);
});

test('a local model’s choices go by its files, whatever they are called', () => {
  const loose = (model, revision) => ({ ...model, name: 'local model', revision });
  const chosen = withChoices(NO_PREFERENCES, { maxTokens: 40, tau: 1.5 }, { ...thinker, revision: '12ab' });
  expect(settingsOf(chosen, loose(thinker, '12ab'))).toMatchObject({ maxTokens: 40, tau: 1.5 });
  const other = loose(small, '34cd');
  expect(settingsOf(withChoices(chosen, { maxTokens: 8 }, other), other)).toMatchObject({
    maxTokens: 8,
    tau: 0.8,
  });
});
