import fc from 'fast-check';
import { expect, it } from 'vitest';
import { TOKEN_SIGNALS } from '../../src/core/run.ts';
import { runMethod } from '../../src/methods/run.ts';
import { resolveSettings } from '../../src/methods/settings.ts';
import { haltingPoint, replay, wholeDraft } from '../../src/utd/replay.ts';
import { scriptedEngine } from '../support/scripted-engine.ts';

const question = { id: 'q', kind: 'free', question: 'Why?', choices: [], answer: null };

// Quarters make means that equal τ exactly.
const level = fc.oneof(
  fc.integer({ min: 0, max: 8 }).map((quarters) => quarters / 4),
  fc.double({ min: 0, max: 2, noNaN: true }),
);
const rule = fc.record({
  signal: fc.constantFrom(...TOKEN_SIGNALS),
  window: fc.integer({ min: 1, max: 8 }),
  tau: level,
  halt: fc.constantFrom('now', 'end'),
});
const setUp = fc.record({
  method: fc.constantFrom('utd', 'utd-steer'),
  protocol: fc.constantFrom('prompted', 'trained'),
  maxTokens: fc.integer({ min: 1, max: 20 }),
});

it('replays any rule from a draft kept under any other, exactly as a live run goes', async () => {
  const seen = new Set();
  await fc.assert(
    fc.asyncProperty(
      fc.array(level, { maxLength: 12 }),
      setUp,
      rule,
      rule,
      async (surprisals, base, first, next) => {
        const engine = scriptedEngine({
          reply: (prompt) =>
            /^<user>Why\?<end><assistant>(\[THOUGHT\])?$/.test(prompt)
              ? { text: 'abcdefghijkl'.slice(0, surprisals.length), surprisals }
              : { text: `${prompt.length}`, surprisals: [9, 9, 9] },
        });
        const run = (given, keepDraft) =>
          runMethod({ engine }, question, resolveSettings({ ...base, ...given }, engine.info), { keepDraft });
        const [stored, live, lean] = [await run(first, true), await run(next, true), await run(next, false)];

        const replayed = replay(wholeDraft(stored), next);
        expect(replayed).toEqual({ firedAt: live.firedAt, phase: live.phases[0], ghost: live.ghost });
        expect(lean).toEqual({ ...live, ghost: undefined });
        expect(live.phases.length > 1).toBe(live.firedAt !== null);
        if (haltingPoint(replayed) === haltingPoint(replay(wholeDraft(stored), first))) {
          expect(live.phases.slice(1)).toEqual(stored.phases.slice(1));
        }
        seen.add(`${live.firedAt !== null} ${live.phases[0].end}`);
      },
    ),
    { seed: 3, numRuns: 250 },
  );
  expect([...seen].sort()).toEqual(['false length', 'false stop', 'true halted', 'true length', 'true stop']);
});
