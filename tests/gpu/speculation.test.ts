import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openTransformer } from '../../src/gpu/open-transformer.ts';
import { createEngine } from '../../src/gpu/schedule/engine.ts';
import { guessNext } from '../../src/gpu/schedule/speculation.ts';
import { fixtureRepository } from '../support/fixtures.ts';
import { engineOf } from '../support/tiny-engine.ts';
import { generated } from './reference.ts';

test.each([
  ['123', 0.1, ''],
  ['1231', 0.1, '2'],
  ['1231', 0.3, ''],
  ['123491234', 0.6, '9'],
  ['12348123491234', 0.4, '91'],
  ['1234567890456711234567', 0.45, '890'],
  ['5'.repeat(17), 0.6, '5555555'],
  ['121212121', 0.45, '212'],
])('after %s, with a chance above %f, the guess is "%s"', (ids, chance, guess) =>
  expect(guessNext([...ids].map(Number), chance).join('')).toBe(guess),
);

test('a text that repeats takes fewer passes the less a guess costs, unless it is asked for plainly', async () => {
  let now = 0;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now);
  onTestFinished(() => clock.mockRestore());
  async function passesOf(cost, options = {}) {
    let passes = 0;
    const transformer = {
      ...{ bytesPerToken: 1, maxChunk: 32, maxRows: 4, capacityStep: 64, verifies: true },
      allocate: (rows, capacity) => ({ rows, capacity, copyRow() {}, free() {} }),
      async forward({ tokens }) {
        passes++;
        now += 1 + cost * (tokens.length - 1);
        expect(tokens.at(-1).position).toBeLessThan(39);
        return tokens.map(({ id }) => ({
          prediction: { top: [{ id: 1 + (id % 3), logp: 0 }], entropy: 0, logp: 0 },
        }));
      },
    };
    const engine = createEngine({ vocabSize: 9, contextLength: 40 }, { stopIds: [0] }, transformer, 1e3);
    const tokens = await generated(engine, { ids: [1, 2, 3] }, { maxTokens: 37, ...options });
    expect(tokens.map(({ id }) => id).join('')).toBe(`${'123'.repeat(12)}1`);
    return passes;
  }
  expect([await passesOf(0.1, { plain: true }), await passesOf(1), await passesOf(0.1)]).toEqual([37, 20, 8]);
});

test.each(['f32', 'q8'])(
  'at %s, guessing changes no bit of a text, its halt or what follows the halt',
  async (weights) => {
    const repository = await fixtureRepository('tiny-llama');
    // How much is guessed follows the clock, by which a guess here costs a tenth of a pass.
    let now = 0;
    const clock = vi.spyOn(performance, 'now').mockImplementation(() => now);
    onTestFinished(() => clock.mockRestore());
    const passes = { plain: 0, guessing: 0 };
    function counted(side) {
      async function open(...given) {
        const transformer = await openTransformer(...given);
        const forward = (pass) => {
          passes[side]++;
          now += 1 + 0.1 * (pass.tokens.length - 1);
          return transformer.forward(pass);
        };
        return { ...transformer, forward };
      }
      return engineOf(repository, { backend: 'wasm', weights, open });
    }
    const [plain, guessing] = [await counted('plain'), await counted('guessing')];
    const call = fc.record({
      start: fc.array(fc.integer({ min: 10, max: 14 }), { minLength: 1, maxLength: 30 }),
      alpha: fc.constantFrom(0, 30, 100, 300, 1000),
      span: fc.constantFrom(undefined, 9),
      temperature: fc.constantFrom(0, 0.05, 1),
      seed: fc.nat(),
      haltAfter: fc.integer({ min: 1, max: 45 }),
    });
    await fc.assert(
      fc.asyncProperty(call, async ({ start, alpha, span, haltAfter, ...decode }) => {
        const vector = Float32Array.from({ length: plain.info.hiddenSize }, (_, at) => alpha * Math.sin(at));
        const steer = { layer: 1, vector, from: start.length - 1, to: span && start.length + span };
        async function written(engine, options) {
          const draft = [];
          for await (const token of engine.generate({ ids: start, steer }, { ...options, maxTokens: 40 }))
            if (draft.push(token) === haltAfter) break;
          const ids = [...start, ...draft.map(({ id }) => id), ...start];
          return [...draft, ...(await generated(engine, { ids, steer }, { ...options, maxTokens: 12 }))];
        }
        const tokens = await written(plain, { ...decode, plain: true });
        expect(await written(guessing, decode)).toEqual(tokens);
      }),
      { seed: 22, numRuns: 80 },
    );
    expect(passes.guessing).toBeLessThan(passes.plain - 100);
  },
);
