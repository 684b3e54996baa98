import { expect, test } from 'vitest';
import { TOLERANCE } from '../../src/gpu/check/check.ts';
import { prepareInMemory, PROBES } from '../../src/gpu/check/probes.ts';
import { loadEngine } from '../../src/gpu/load.ts';
import { decoderWeights } from '../../src/gpu/weights/decoder.ts';
import { openTransformer } from '../../src/gpu/open-transformer.ts';
import { openNodeRuntime } from '../../src/gpu/runtimes/node.ts';
import { createEngine } from '../../src/gpu/schedule/engine.ts';
import { vector } from '../../src/gpu/simd/instructions.ts';
import { kernel } from '../../src/gpu/simd/kernel.ts';
import { Machine } from '../../src/gpu/simd/machine.ts';
import { startNodeThread } from '../../src/gpu/simd/node-thread.ts';
import { PagedKvCache, Pages } from '../../src/gpu/simd/kv-cache.ts';
import { nativeFor, processorsHere } from '../../src/gpu/simd/x64/native.ts';
import { add, exp } from '../../src/gpu/simd/token-kernels.ts';
import { pack, unpack } from '../../src/models/packing.ts';
import { memoryStore } from '../../src/io/memory-store.ts';
import { fixtureRepository } from '../support/fixtures.ts';
import { randomLlama } from '../support/random-llama.ts';
import { generated, largestGap } from './reference.ts';

const threads = (count: number, processor?) => ({
  count,
  start: startNodeThread,
  native: processor && nativeFor(processor),
});
/** WebAssembly, and then machine code for each kind of processor that this one can stand for. */
const TARGETS = [undefined, ...processorsHere()];
const prompt = (length: number, salt = 0) => Array.from({ length }, (_, i) => 3 + ((i * i + salt * i) % 290));

async function transformerOf(changes: object, backend, weights, threadCount = 1, more = {}) {
  const { description, tensors } = await randomLlama({ num_hidden_layers: 2, ...changes });
  const prepared = await prepareInMemory(weights, tensors, (all) =>
    decoderWeights(description, weights, all),
  );
  const runtime = { ...(await openNodeRuntime(backend, threadCount)), ...more };
  return { ...(await openTransformer(description.config, prepared, runtime)), config: description.config };
}

async function open(...shape: Parameters<typeof transformerOf>) {
  const transformer = await transformerOf(...shape);
  return createEngine(transformer.config, { stopIds: [] }, transformer, 1e8);
}

const SHAPES = [
  { num_attention_heads: 2, num_key_value_heads: 2, head_dim: 128 },
  { num_attention_heads: 6, num_key_value_heads: 2, head_dim: 48, vocab_size: 517 },
  { num_attention_heads: 5, num_key_value_heads: 1, head_dim: 16, intermediate_size: 70 },
  { num_attention_heads: 8, num_key_value_heads: 1, head_dim: 32, hidden_size: 72 },
];

test.each(SHAPES)('the kernels agree with ONNX Runtime over many pages, for %o', async (shape) => {
  const [ours, theirs] = await Promise.all(
    ['wasm', 'cpu'].map(async (backend) => {
      const engine = await open(shape, backend, 'f32');
      const rows = await engine.distributions({ ids: prompt(327) }, 316);
      const tokens = await generated(engine, { ids: prompt(327) }, { maxTokens: 2 });
      await engine.dispose();
      const figures = tokens.flatMap(({ entropy, top }) => [entropy, ...top.flatMap(Object.values)]);
      return [...rows.flatMap((row) => [...row]), ...figures];
    }),
  );
  expect(ours).toHaveLength(theirs.length);
  expect(largestGap(ours, theirs)).toBeLessThan(2e-3);
});

/** Their caches are large enough to be kept in 16 bits. */
const WIDE_SHAPES = [
  { num_hidden_layers: 4, num_attention_heads: 26, num_key_value_heads: 26, head_dim: 128 },
  { num_hidden_layers: 8, num_attention_heads: 66, num_key_value_heads: 33, head_dim: 48, hidden_size: 32 },
];

test.each(WIDE_SHAPES)('a cache of 16 bits agrees with ONNX Runtime in f32, for %o', async (shape) => {
  const { description, tensors } = await randomLlama(shape);
  const packing = { bits: 8, block: 32 };
  // Both sides get weights that 8 bits hold exactly.
  function get(...wanted) {
    const matrix = tensors.get(...wanted);
    const readRows = async (...rows) => unpack(pack(await matrix.readRows(...rows), packing), packing);
    return { ...matrix, readRows };
  }
  const found = [];
  for (const [backend, weights] of [
    ['wasm', 'q8'],
    ['cpu', 'f32'],
  ]) {
    const prepared = await prepareInMemory(weights, { ...tensors, get }, (all) =>
      decoderWeights(description, weights, all),
    );
    const transformer = await openTransformer(
      description.config,
      prepared,
      await openNodeRuntime(backend, 1),
    );
    const engine = createEngine(description.config, { stopIds: [] }, transformer, 1e8);
    const rows = await engine.distributions({ ids: prompt(70) }, 60);
    found.push({ bytes: transformer.bytesPerToken, logps: rows.flatMap((row) => [...row]) });
    await engine.dispose();
  }
  expect(found[0].bytes / found[1].bytes).toBeLessThan(0.55);
  expect(largestGap(found[0].logps, found[1].logps)).toBeLessThan(TOLERANCE.exact);
});

test.each([...SHAPES, WIDE_SHAPES[1]])(
  'every processor gives the bits of WebAssembly, in batches of every size, for %o',
  async (shape) => {
    const contexts = [1, 9, 31, 32, 33, 40, 64, 70, 75].map((length, salt) => ({
      ids: prompt(length, salt),
    }));
    const found = [];
    for (const processor of TARGETS) {
      const engine = await open(shape, 'wasm', 'q8', 1, { simd: threads(1, processor) });
      found.push(
        await Promise.all(contexts.map((context, row) => generated(engine, context, { maxTokens: 2 + row }))),
      );
      await engine.dispose();
    }
    expect(found).toEqual(TARGETS.map(() => found[0]));
    expect(found[0].map(({ length }) => length)).toEqual([2, 3, 4, 5, 6, 7, 8, 9, 10]);
  },
);

test('every processor gives the bits of WebAssembly for every form of matrix', async () => {
  const runtime = await openNodeRuntime('wasm', 1);
  const found = [];
  for (const processor of TARGETS)
    found.push(await PROBES.llama128({ ...runtime, simd: threads(2, processor) }, 'q8'));
  expect(found).toEqual(TARGETS.map(() => found[0]));
  expect(found[0]['a long prompt']).toHaveLength(28);
});

test('layers in several memories give the bits of one, when steered, forked and pooled', async () => {
  // A token takes 133 kB, so that this context is more than one memory holds.
  const shape = {
    num_hidden_layers: 8,
    num_attention_heads: 32,
    num_key_value_heads: 32,
    head_dim: 128,
    max_position_embeddings: 32_768,
  };
  const found = [];
  for (const memory of [1e9, 64e9]) {
    let memories = 0;
    const start = (...parts) => (memories++, startNodeThread(...parts));
    const engine = await open(shape, 'wasm', 'q8', 2, { memory, simd: { count: 2, start } });
    const steered = [1, 2, 3].map((alpha) => ({
      ids: prompt(40),
      steer: { layer: 5, from: 0, vector: new Float32Array(64).fill(alpha) },
    }));
    const forks = [1, 2].map((last) => ({ ids: [...prompt(35), last] }));
    const tokens = await Promise.all(
      [...steered, ...forks].map((context) => generated(engine, context, { maxTokens: 3 })),
    );
    found.push({ memories, results: [tokens, await engine.pool({ ids: prompt(40) }, [5, 30])] });
    await engine.dispose();
  }
  expect(found.map(({ memories }) => memories)).toEqual([1, 2]);
  expect(found[1].results).toEqual(found[0].results);
});

test.each(['f32', 'q8', 'q4'])(
  'at %s a row has the same bits alone and among others on three threads',
  async (weights) => {
    const contexts = [1, 31, 32, 33, 40, 64, 70].map((length, salt) => ({ ids: prompt(length, salt) }));
    const [one, three] = [await open({}, 'wasm', weights), await open({}, 'wasm', weights, 3)];
    const run = (engine, row: number) => generated(engine, contexts[row], { maxTokens: 2 + row });
    const together = await Promise.all(contexts.map((_, row) => run(three, row)));
    for (const row of contexts.keys()) expect(together[row]).toEqual(await run(one, row));
    await Promise.all([one.dispose(), three.dispose()]);
  },
);

test.each(['f32', 'q8'])('at %s a NaN reaches the prediction, and spoils no later pass', async (weights) => {
  const transformer = await transformerOf({}, 'wasm', weights);
  const entropy = async (value: number, length: number) => {
    const steer = [{ layer: 0, from: 0, vector: new Float32Array(64).fill(value, 5, 6) }];
    const tokens = prompt(length).map((id, position) => ({ id, position, steer, target: 0 }));
    const cache = transformer.allocate(1, 32);
    const outputs = await transformer.forward({ cache, kind: 'chunk', tokens });
    cache.free();
    return outputs.at(-1).prediction.entropy;
  };
  const before = await entropy(1, 3);
  expect([await entropy(NaN, 20), await entropy(Infinity, 20)]).toEqual([NaN, NaN]);
  expect(await entropy(1, 3)).toBe(before);
  expect(before).toBeGreaterThan(0);
});

test('eˣ is right to a millionth, and keeps a NaN', async () => {
  const power = kernel(['x'], (body, _, { x }) => body.do(vector.store(x, exp(body, vector.load(x)))));
  const machine = await Machine.open([power], threads(1));
  const x = machine.allocate(16);
  for (let at = -59.9; at < 59; at += 0.37) {
    const values = Float32Array.of(at, at / 100, 0, NaN);
    machine.floatsAt(x, 4).set(values);
    machine.run(power, 1, { x });
    const ratios = [...machine.floatsAt(x, 4)].map((value, lane) => value / Math.exp(values[lane]));
    expect(ratios.pop()).toBeNaN();
    expect(largestGap(ratios, [1, 1, 1])).toBeLessThan(1e-6);
  }
});

test.each(TARGETS.slice(0, 2))(
  'threads work across the 2 GB mark, and memory past 4 GB is refused (%#)',
  async (processor) => {
    const machine = await Machine.open([add], threads(2, processor));
    machine.allocate(2 ** 31 - 4096);
    const [x, update] = [machine.allocate(64 * 256), machine.allocate(256)];
    machine.floatsAt(update, 64).fill(1.5);
    for (let round = 0; round < 200; round++)
      machine.run(add, 64, { x, stride: 256, update, updateStride: 0, width: 64 });
    expect(new Set(machine.floatsAt(x, 64 * 64))).toEqual(new Set([300]));
    expect(() => machine.allocate(2 ** 31)).toThrow(expect.objectContaining({ code: 'out-of-memory' }));
    machine.close();
  },
);

test('a fork shares its full pages, owns the one that it writes, and gives back both', async () => {
  const machine = await Machine.open([], threads(1));
  const pages = new Pages({ kvHeads: 1, headSize: 16, valueBytes: 4 }, [{ machine, layers: 1 }]);
  const cache = new PagedKvCache(pages, 2, 64);
  cache.pagesUpTo(0, 0);
  const first = cache.pagesUpTo(0, 39);
  machine.bytes[first[1][0]] = 7;
  cache.copyRow(1, cache, 0, 40);
  const fork = cache.pagesUpTo(1, 40);
  expect(fork[0]).toBe(first[0]);
  expect(fork[1]).not.toBe(first[1]);
  expect(machine.bytes[fork[1][0]]).toBe(7);

  cache.free();
  const later = new PagedKvCache(pages, 1, 96);
  expect(new Set([0, 32, 64].map((position) => later.pagesUpTo(0, position).at(-1)))).toEqual(
    new Set([...first, ...fork]),
  );
});

test('with no backend named, a small quantized model takes the kernels, and a named one is obeyed', async () => {
  const backendFor = async (weights, named?) => {
    const repository = await fixtureRepository('tiny-llama');
    const runtime = await openNodeRuntime(named, 1);
    const engine = await loadEngine({ repository, weights, store: memoryStore(), runtime, skipCheck: true });
    await engine.dispose();
    return engine.info.backend;
  };
  expect([await backendFor('q8'), await backendFor('q4')]).toEqual(['wasm', 'wasm']);
  expect([await backendFor('f32'), await backendFor('q8', 'cpu')]).toEqual(['cpu', 'cpu']);
});

test('where a thread does not start, the default falls back and says so, and wasm by name is an error', async () => {
  const simd = { count: 2, start: () => Promise.reject(new Error('no more threads')) };
  const wasm = { ...(await openNodeRuntime('wasm', 1)), simd };
  const repository = await fixtureRepository('tiny-llama');
  const load = (runtime) =>
    loadEngine({ repository, weights: 'q8', store: memoryStore(), runtime, skipCheck: true });
  await expect(load(wasm)).rejects.toMatchObject({ code: 'backend-unavailable' });
  const cpu = await openNodeRuntime('cpu', 1);
  const engine = await load({ ...cpu, ownKernels: { ...wasm, optional: true, fallback: async () => cpu } });
  expect([engine.info.backend, engine.notes]).toEqual([
    'cpu',
    [expect.stringContaining('did not start (no more threads)')],
  ]);
  await engine.dispose();
});

test('a TypeError of ours is no failure of a backend: not in a load, the device check or a pass', async () => {
  const bug = new TypeError('x is not a function');
  const cpu = await openNodeRuntime('cpu', 1);
  const wasm = {
    ...(await openNodeRuntime('wasm', 1)),
    simd: { count: 2, start: () => Promise.reject(bug) },
  };
  const repository = await fixtureRepository('tiny-llama');
  const load = (runtime, skipCheck) =>
    loadEngine({ repository, weights: 'q8', store: memoryStore(), runtime, skipCheck });
  for (const skipCheck of [true, false])
    await expect(
      load({ ...cpu, ownKernels: { ...wasm, optional: true, fallback: async () => cpu } }, skipCheck),
    ).rejects.toBe(bug);

  const failing = (error) => ({ ...cpu, createSession: async () => ({ run: () => Promise.reject(error) }) });
  const scored = async (error) => (await load(failing(error), true)).score({ ids: [0] }, [[3]]);
  await expect(scored(bug)).rejects.toBe(bug);
  await expect(scored(new Error('No kernel'))).rejects.toThrow('The cpu backend failed: No kernel');
});
