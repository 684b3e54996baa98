import { describe, expect, it } from 'vitest';
import { norm } from '../../src/steering/vectors.ts';
import { scriptedEngine } from '../support/scripted-engine.ts';
import { FREE, scriptedRun } from '../support/scripted-run.ts';
import { scriptedTrigger } from '../support/scripted-trigger.ts';

const vectorOf = (...values) => Float32Array.from({ length: 8 }, (_, at) => values[at] ?? 0);
const controlVector = (directions) => ({ name: 'v.gguf', directions: new Map(directions) });
const vector = controlVector([[2, vectorOf(0.1, 3)]]);
const trigger = scriptedTrigger(
  (text) => (text === 'Q' ? vectorOf(3, 4) : vectorOf(0, 0, 0, text.length)),
  vectorOf(0, 0, 1),
);
// The answers' ids are 97, 99 and 101, 103, 108.
const reply = (prompt) => (prompt.includes('review') ? 'egl' : 'ac');

async function steer(settings, more = {}) {
  const result = await scriptedRun({ method: 'steer', ...settings }, { reply, ...more });
  return { ...result, used: result.calls('generate').at(-1).context.steer };
}

describe('Δ', () => {
  it("is the pair's difference over the answers' own tokens, at the chosen layer", async () => {
    expect((await steer({ layer: 0 })).used.vector).toEqual(vectorOf(104 - 98));
    expect((await steer({ layer: 3, alpha: -2 })).used.vector[0]).toBe(-2 * 4 * 6);
    expect((await steer({ layer: 0, pool: 'last' })).used.vector).toEqual(vectorOf(108 - 99));
  });

  it('is rounded to f16 before α scales it', async () => {
    const { used, run } = await steer({ alpha: 3 }, { lab: { vector } });
    expect(used.vector).toEqual(vectorOf(3 * 0.0999755859375, 9));
    expect(run.steering).toMatchObject({ source: 'vector', norm: norm(used.vector), chargedTokens: 0 });
  });

  it('is added everywhere, or from the last prompt token on', async () => {
    expect((await steer({})).used.from).toBe(0);
    const { used, run } = await steer({ positions: 'response' });
    expect(used.from).toBe(run.promptIds.length - 1);
  });

  it('is set beside the median ‖h‖ of the prompt without its first token', async () => {
    const { run } = await steer({ layer: 1 }, { question: { ...FREE, question: 'aaa' } });
    expect(run.steering.hiddenNorm).toBeCloseTo(2 * Math.hypot(97, 1));
  });

  it('is not made or added at α = 0', async () => {
    const { engine, used } = await steer({ alpha: 0 });
    expect([engine.calls.length, used]).toEqual([1, undefined]);
  });

  it('costs a moved slider nothing but the steered answer', async () => {
    const { engine } = await steer({});
    engine.calls.length = 0;
    await steer({ layer: 1, alpha: 2 }, { lab: { engine } });
    expect(engine.calls).toMatchObject([{ kind: 'generate' }]);
  });
});

describe('the controls', () => {
  it("have the length of the trigger's Δ, and a direction of their own", async () => {
    const used = async (source, seed) => (await steer({ source, seed }, { lab: { trigger } })).used.vector;
    expect(await used('trigger')).toEqual(vectorOf(3, 4));
    expect(await used('mean')).toEqual(vectorOf(0, 0, 5));
    expect(await used('shuffled')).toEqual(vectorOf(0, 0, 0, 5));
    expect(norm(await used('random'))).toBeCloseTo(5, 2);
    expect(await used('random', 1)).toEqual(await used('random', 1));
    expect(await used('random', 1)).not.toEqual(await used('random', 2));
  });

  it.each(['mean', 'shuffled'])(
    "take %s from other questions' pairs where there is no trigger",
    async (source) => {
      const peers = [FREE, { ...FREE, question: 'P' }];
      const opposed = (prompt) => (prompt.includes('review P') ? 'A' : reply(prompt));
      const { used, run } = await steer({ source, layer: 0 }, { reply: opposed, options: { peers } });
      expect([used.vector, run.steering.chargedTokens]).toEqual([vectorOf(-6), 5]);
    },
  );
});

describe('what cannot steer', () => {
  it.each([
    [{ source: 'trigger' }, {}, /No trigger is loaded/],
    [{ source: 'vector' }, {}, /No control vector is loaded/],
    [{ source: 'mean' }, { vector }, /same for every question/],
    [{ layer: 1 }, { vector: controlVector([0, 2, 3].map((at) => [at, vectorOf()])) }, /layer 1.*: 0, 2–3/],
    [{}, { vector: controlVector([[2, new Float32Array(5)]]) }, /5 values.*needs 8/],
    [{}, { vector: controlVector([2, 4].map((at) => [at, vectorOf()])) }, /another model/],
    [{}, { engine: { ...scriptedEngine(), can: new Set(['entropy']) } }, /cannot steer/],
  ])('is refused, case %#', async (settings, lab, message) => {
    await expect(steer(settings, { lab })).rejects.toThrow(message);
  });

  it.each([
    [{}, { reply: () => '' }, /is empty/],
    [{}, { lab: { vector: controlVector([[2, vectorOf(1e5)]]) } }, /16 bits/],
    [{ alpha: 1e39 }, {}, /too large/],
  ])('is an error outcome, case %#', async (settings, more, message) => {
    const { run } = await scriptedRun({ method: 'steer', ...settings }, { reply, ...more });
    expect(run.error.message).toMatch(message);
  });
});
