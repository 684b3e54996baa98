import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Chat } from '../../src/core/chat.ts';
import type { Context } from '../../src/core/engine.ts';
import type { ModelInfo } from '../../src/core/model-info.ts';
import { createEngine } from '../../src/gpu/schedule/engine.ts';
import type { InputToken, Pass, KvCache, Transformer } from '../../src/gpu/transformer.ts';
import { generated } from './reference.ts';

const STOP = 0;
const POISON = 99;
const info = {
  name: 'fake',
  layers: 2,
  hiddenSize: 1,
  vocabSize: 100,
  contextLength: 60,
  backend: 'cpu',
} as ModelInfo;

/** What a token leaves in the cache. The next token is a hash of all of these, so any wrong slot shows. */
const trace = ({ id, position, steer = [] }: InputToken) =>
  id === POISON
    ? NaN
    : steer
        .filter(({ from, to = Infinity }) => position >= from && position < to)
        .reduce((sum, { layer, vector }) => sum + 100 * (layer + 2 * vector[0]), id);
const predict = (traces: number[]) => traces.reduce((hash, value) => (hash * 31 + value + 7) % 1009, 0) % 40;

function expected({ ids, steer }: Context, maxTokens: number) {
  const all = [...ids];
  const active = [steer ?? []].flat().filter(({ vector }) => vector[0]);
  do all.push(predict(all.map((id, position) => trace({ id, position, steer: active }))));
  while (all.length < ids.length + maxTokens && all.at(-1) !== STOP);
  return all.slice(ids.length);
}

function fake(budget = 1e6, more: Partial<Transformer> = {}) {
  const passes: Pass[] = [];
  const live = new Set<FakeKvCache>();
  const held = () => [...live].reduce((sum, { rows, capacity }) => sum + rows * capacity, 0);
  const state = { passes, live, peak: 0, failure: undefined as Error | undefined };
  class FakeKvCache implements KvCache {
    slots: number[][];
    constructor(
      readonly rows: number,
      readonly capacity: number,
    ) {
      this.slots = Array.from({ length: rows }, () => Array(capacity).fill(0));
      live.add(this);
    }
    copyRow(row: number, source: FakeKvCache, sourceRow: number, length: number) {
      expect(live.has(source) && length <= this.capacity).toBe(true);
      this.slots[row].splice(0, length, ...source.slots[sourceRow].slice(0, length));
    }
    free() {
      expect(live.delete(this)).toBe(true);
    }
  }
  const transformer: Transformer = {
    bytesPerToken: 1,
    maxChunk: 5,
    maxRows: 4,
    capacityStep: 4,
    allocate: (rows, capacity) => new FakeKvCache(rows, capacity),
    async forward(pass) {
      if (state.failure) throw state.failure;
      passes.push(pass);
      state.peak = Math.max(state.peak, held());
      return pass.tokens.map((token, index) => {
        const row = (pass.cache as FakeKvCache).slots[pass.kind === 'chunk' ? 0 : index];
        if (token.position >= row.length) throw new Error('beyond the cache');
        row[token.position] = trace(token);
        const id = predict(row.slice(0, token.position + 1));
        const logp = row.some(Number.isNaN) ? NaN : -1;
        const distribution = new Float32Array(100)
          .fill(-Infinity)
          .fill(Math.log(0.1), 1, 2)
          .fill(Math.log(0.9), 2, 3);
        const top = pass.wantsDistribution ? [{ id: 2, logp: distribution[2] }] : [{ id, logp }];
        return { prediction: { top, entropy: 1, logp: token.target === id ? -1 : -9, distribution } };
      });
    },
    dispose: async () => {},
    ...more,
  };
  const engine = createEngine(info, { stopIds: [STOP] } as unknown as Chat, transformer, budget);
  const ids = async (...call: Parameters<typeof engine.generate>) =>
    (await generated(engine, ...call)).map(({ id }) => id);
  return Object.assign(state, { engine, ids, fed: () => passes.flatMap(({ tokens }) => tokens).length });
}

const limitOf = (bytes: number) => ({ cacheLimit: { bytes, holder: 'the fake', remedy: 'another' } });
const range = (length: number, first = 1) => Array.from({ length }, (_, i) => first + i);

test('any mix of calls, budgets and cancellations gives each call its own result, and frees every cache', async () => {
  const steer = fc
    .tuple(fc.nat(1), fc.nat(8), fc.nat(2), fc.constantFrom(undefined, undefined, 2))
    .map(([layer, from, value, span]) => ({
      layer,
      from,
      to: span && from + span,
      vector: Float32Array.of(value),
    }));
  const call = fc.record({
    ids: fc.array(fc.integer({ min: 1, max: 2 }), { minLength: 1, maxLength: 14 }),
    steer: fc.option(fc.oneof(steer, fc.array(steer, { maxLength: 3 })), { nil: undefined, freq: 2 }),
    maxTokens: fc.integer({ min: 1, max: 20 }),
    leaveAfter: fc.integer({ min: 1, max: 30 }),
    priority: fc.constantFrom('interactive' as const, 'background' as const),
    delay: fc.nat(12),
    scores: fc.boolean(),
    isReadOut: fc.boolean(),
  });
  await fc.assert(
    fc.asyncProperty(
      fc.array(call, { maxLength: 12, size: 'max' }),
      fc.nat(300),
      fc.boolean(),
      async (calls, budget, verifies) => {
        const { engine, live } = fake(budget, { verifies });
        await Promise.all(
          calls.map(async (each) => {
            for (let i = 0; i < each.delay; i++) await new Promise(setImmediate);
            const right = expected(each, Math.min(each.maxTokens, each.leaveAfter));
            if (each.scores)
              return expect(await engine.score(each, [right, []], each)).toEqual([right.map(() => -1), []]);
            const ids = [];
            for await (const { id } of engine.generate(each, each))
              if (ids.push(id) === each.leaveAfter) break;
            expect(ids).toEqual(right);
          }),
        );
        await engine.dispose();
        expect(live.size).toBe(0);
      },
    ),
    { seed: 1, numRuns: 300 },
  );
});

test('equal greedy calls are computed once, and a longer one costs only what is new', async () => {
  const { ids, fed } = fake();
  const context = { ids: range(10) };
  await Promise.all([ids(context, { maxTokens: 4 }), ids(context, { maxTokens: 4 })]);
  await ids(context, { maxTokens: 3 });
  expect(fed()).toBe(13);
  expect(await ids(context, { maxTokens: 6 })).toHaveLength(6);
  expect(fed()).toBe(15);
});

test('equal sampled calls are computed once, and any other seed, temperature, top-p or steering anew', async () => {
  const { ids, fed } = fake();
  const context = { ids: range(10) };
  const options = { maxTokens: 30, temperature: 2, topP: 0.99, seed: 1 };
  const [first, second] = await Promise.all([ids(context, options), ids(context, options)]);
  const longer = await ids(context, { ...options, maxTokens: 40 });
  expect(fed()).toBe(49);
  expect([second, longer.slice(0, 30)]).toEqual([first, first]);
  expect(longer).toEqual(await fake().ids(context, { ...options, maxTokens: 40 }));
  for (const change of [{ seed: 2 }, { temperature: 9 }, { topP: 0.5 }, { temperature: 0 }])
    expect(await ids(context, { ...options, ...change })).not.toEqual(first);
  const before = fed();
  await ids({ ...context, steer: { layer: 0, from: 9, vector: Float32Array.of(1) } }, options);
  expect(fed() - before).toBe(30);
});

test('a sequence that outgrew the budget is not fed again for the calls that follow it', async () => {
  const { engine, ids, fed, live } = fake(8);
  await ids({ ids: range(40) }, { maxTokens: 1 });
  await engine.score({ ids: range(41) }, [[1], [2], [3]]);
  expect(fed()).toBe(41);
  await ids({ ids: [50] }, { maxTokens: 1 });
  expect([...live].map(({ capacity }) => capacity)).toEqual([4]);
});

/** The reply to `prompt` steps in a full batch, and another reply waits for a row. */
async function withFullBatch() {
  const { engine, ids, passes } = fake(1e6, { maxRows: 2 });
  const prompt = range(10);
  const reply = engine.generate({ ids: prompt }, { maxTokens: 12 })[Symbol.asyncIterator]();
  const first = reply.next();
  const others = [20, 40].map((from) => ids({ ids: range(10, from) }, { maxTokens: 12 }));
  await first;
  while (passes.at(-1).kind !== 'step') await new Promise(setImmediate);
  return { engine, ids, passes, prompt, finish: () => Promise.all([reply.return(), ...others]) };
}

test.each([1, 3])(
  'a read-out of %i tokens forks from a reply at once, though the batch is full',
  async (added) => {
    const { engine, passes, prompt, finish } = await withFullBatch();
    const before = passes.length;
    await engine.score({ ids: [...prompt, ...range(added, 60)] }, [[1]]);
    expect(
      passes
        .slice(before)
        .map(({ kind, tokens }) => [kind, tokens.length])
        .filter(([kind]) => kind === 'chunk'),
    ).toEqual([['chunk', added]]);
    expect(passes.length - before).toBeLessThanOrEqual(3);
    await finish();
  },
);

test('a read-out in words is written at once, though the batch is full', async () => {
  const { ids, passes, prompt, finish } = await withFullBatch();
  const before = passes.length;
  const fork = { ids: [...prompt, 60, 62] };
  expect(await ids(fork, { maxTokens: 6, isReadOut: true })).toEqual(expected(fork, 6));
  const chunks = passes.slice(before).filter(({ kind }) => kind === 'chunk');
  expect(chunks.map(({ tokens }) => tokens.length)).toEqual([2, 1, 1, 1, 1, 1]);
  expect(passes.length - before).toBeLessThanOrEqual(8);
  await finish();
});

test('a chunk is shorter where its scores would not fit', async () => {
  const { ids, passes } = fake(1e6, { maxScores: 100 });
  await ids({ ids: range(12) }, { maxTokens: 1 });
  expect(passes[0].tokens).toHaveLength(5);
  passes.length = 0;
  await ids({ ids: range(40, 20) }, { maxTokens: 1 });
  expect(new Set(passes.map(({ tokens }) => tokens.length))).toEqual(new Set([2]));
});

test('calls that each fit the backend’s limit all finish within it, however many there are', async () => {
  const call = fc.record({
    length: fc.integer({ min: 1, max: 28 }),
    maxTokens: fc.integer({ min: 1, max: 28 }),
    priority: fc.constantFrom('interactive' as const, 'background' as const),
    delay: fc.nat(40),
    isReadOut: fc.boolean(),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(call, { maxLength: 8, size: 'max' }), async (calls) => {
      const state = fake(1e6, limitOf(56));
      await Promise.all(
        calls.map(async (each, index) => {
          for (let i = 0; i < each.delay; i++) await new Promise(setImmediate);
          const context = { ids: range(each.length, index + 1) };
          expect(await state.ids(context, each)).toEqual(expected(context, each.maxTokens));
        }),
      );
      expect(state.peak).toBeLessThanOrEqual(56);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('a sequence that outgrows the backend’s limit fails alone, with its size', async () => {
  const { engine, ids } = fake(1e6, limitOf(42));
  const [long, short] = [{ ids: range(39) }, { ids: range(9) }];
  const beside = ids(short, { maxTokens: 9 });
  await expect(ids(long, { maxTokens: 3 })).rejects.toMatchObject({
    code: 'out-of-memory',
    message: expect.stringContaining('41 tokens (41 B), and the fake has room for 40 tokens (40 B)'),
  });
  expect(await beside).toEqual(expected(short, 9));
  engine.checkRoom(40, 'It');
  expect(() => engine.checkRoom(41, 'It')).toThrow('It needs a KV cache of 41 tokens');
  expect(fake(1e6, limitOf(60)).engine.checkRoom).toBeUndefined();
});

test('a prefix is reused as far as ids and steering agree', async () => {
  const { ids, fed } = fake();
  await ids({ ids: range(10) }, { maxTokens: 1 });
  await ids({ ids: [...range(7), 50, 51] }, { maxTokens: 1 });
  expect(fed()).toBe(12);
  await ids({ ids: range(10), steer: { layer: 0, from: 6, vector: Float32Array.of(1) } }, { maxTokens: 1 });
  expect(fed()).toBe(16);
});

test('calls step together, within the budget', async () => {
  const state = fake(128);
  await Promise.all(range(12).map((first) => state.ids({ ids: range(3, first) }, { maxTokens: 12 })));
  expect(
    Math.max(...state.passes.filter(({ kind }) => kind === 'step').map(({ tokens }) => tokens.length)),
  ).toBe(4);
  // A prompt's own KV cache is made after the last eviction.
  expect(state.peak).toBeLessThanOrEqual(128 + 32);
});

test('an interactive call goes before background ones', async () => {
  const { ids, passes } = fake();
  const background = ids({ ids: range(30) }, { maxTokens: 1, priority: 'background' });
  while (passes.length < 2) await new Promise(setImmediate);
  await ids({ ids: range(10, 50) }, { maxTokens: 1 });
  await background;
  expect(passes.map(({ tokens }) => tokens[0].id)).toEqual([1, 6, 50, 55, 11, 16, 21, 26]);
});

test('aborting stops a long prompt between chunks', async () => {
  const { engine, passes } = fake();
  const stop = new AbortController();
  const scoring = engine.score({ ids: range(50) }, [[1]], { signal: stop.signal });
  while (passes.length < 2) await new Promise(setImmediate);
  stop.abort();
  await expect(scoring).rejects.toMatchObject({ name: 'AbortError' });
  await engine.dispose();
  expect(passes).toHaveLength(2);
});

test('a non-finite value fails its own call, and spoils no later user of its row', async () => {
  const { ids } = fake();
  const sound = [{ ids: range(10) }, { ids: [5] }];
  const first = ids(sound[0], { maxTokens: 8 });
  await expect(ids({ ids: [...range(10), POISON] }, { maxTokens: 2 })).rejects.toMatchObject({
    code: 'non-finite',
  });
  expect(await Promise.all([first, ids(sound[1], { maxTokens: 8 })])).toEqual(
    sound.map((each) => expected(each, 8)),
  );
});

test('a failed pass is an error that names its cause, and the next call works', async () => {
  const state = fake();
  state.failure = new Error('std::bad_alloc');
  await expect(state.ids({ ids: range(9) }, { maxTokens: 2 })).rejects.toMatchObject({
    code: 'out-of-memory',
  });
  state.failure = undefined;
  expect(await state.ids({ ids: range(9) }, { maxTokens: 2 })).toEqual(expected({ ids: range(9) }, 2));
});

test('running into the end of the context is an error, not a short answer', async () => {
  const { ids } = fake();
  expect(await ids({ ids: range(58) }, { maxTokens: 2 })).toHaveLength(2);
  await expect(ids({ ids: range(58) }, { maxTokens: 3 })).rejects.toMatchObject({ code: 'context-full' });
});

test('sampling follows the seed and the temperature, and reports the surprisal before it', async () => {
  const { engine } = fake();
  const sample = (temperature: number, seed: number) =>
    generated(engine, { ids: [1] }, { maxTokens: 50, temperature, seed });
  const rare = async (temperature: number) =>
    (await Promise.all(range(20).map((seed) => sample(temperature, seed))))
      .flat()
      .filter(({ id }) => id === 1);
  expect(await sample(2, 1)).toEqual(await sample(2, 1));
  expect(await sample(2, 1)).not.toEqual(await sample(2, 2));
  expect((await rare(1)).length / 1000).toBeCloseTo(0.1, 1);
  const hot = await rare(2);
  expect(hot.length / 1000).toBeCloseTo(0.25, 1);
  expect(hot[0].surprisal).toBeCloseTo(-Math.log(0.1), 5);
});
