import { expect, test } from 'vitest';
import { loadEngine } from '../../src/gpu/load.ts';
import { openTransformer } from '../../src/gpu/open-transformer.ts';
import { openNodeRuntime } from '../../src/gpu/runtimes/node.ts';
import { memoryStore } from '../../src/io/memory-store.ts';
import { fixtureRepository } from '../support/fixtures.ts';
import { tinyConfig } from '../support/tiny-engine.ts';
import { LATE_LOGPS, lateLogps } from './long-context.ts';
import { generated, largestGap } from './reference.ts';

test('the backends equal PyTorch, and each other, after more than 8,192 tokens', async () => {
  const repository = await fixtureRepository('tiny-llama');
  const wasm = await lateLogps(await openNodeRuntime('wasm', 1), repository);
  const cpu = await lateLogps(await openNodeRuntime('cpu', 1), repository);
  console.log(largestGap(wasm, LATE_LOGPS), largestGap(cpu, LATE_LOGPS), largestGap(wasm, cpu));
  expect(largestGap(wasm, LATE_LOGPS)).toBeLessThan(1e-3);
  expect(largestGap(cpu, LATE_LOGPS)).toBeLessThan(1e-3);
  expect(largestGap(wasm, cpu)).toBeLessThan(1e-4);
});

async function load(backend, limits = {}, open = openTransformer) {
  const repository = await fixtureRepository('tiny-llama', tinyConfig({ max_position_embeddings: 131_072 }));
  const runtime = { ...(await openNodeRuntime(backend, 1)), ...limits };
  return loadEngine({ repository, weights: 'q8', store: memoryStore(), skipCheck: true, runtime }, {}, open);
}

test('a long context and a high token limit cost nothing until they are used, and a freed cache nothing at once', async () => {
  const graphBytes = [];
  const buffers: ArrayBuffer[] = [];
  const { createSession } = await openNodeRuntime('cpu', 1);
  const watched = (graph, ...rest) => (graphBytes.push(graph.length), createSession(graph, ...rest));
  const engine = await load('cpu', { createSession: watched }, async (...given) => {
    const transformer = await openTransformer(...given);
    function allocate(rows: number, capacity: number) {
      expect(capacity).toBe(32);
      const cache = transformer.allocate(rows, capacity);
      buffers.push(...cache.tensors.map(({ buffer }) => buffer));
      return cache;
    }
    return { ...transformer, allocate };
  });
  expect(engine.info.contextLength).toBe(32_768);
  // RoPE's tables for the whole context would take 2 MB.
  expect(graphBytes[0]).toBeLessThan(100_000);
  for await (const token of engine.generate({ ids: [5, 6, 7] }, { maxTokens: 30_000 })) if (token) break;
  await engine.dispose();
  expect(new Set(buffers.map(({ byteLength }) => byteLength))).toEqual(new Set([0]));
});

// A token takes 1,024 bytes, of which 128 are in each buffer. The weights take 0.2 MB.
test.each([
  ['cpu', { memory: 9e6 }, "this machine's memory of 9 MB has room for 4,096 tokens (4 MB)"],
  ['wasm', { memory: 9e6 }, "this machine's memory of 9 MB has room for 8,192 tokens (8 MB)"],
  ['cpu', { cacheBufferLimit: 128_000 }, 'this GPU has room for 992 tokens (1 MB)'],
])('%s with %o has room for so many tokens', async (backend, limits, room) => {
  const engine = await load(backend, limits);
  expect(() => engine.checkRoom(20_000, 'It')).toThrow(`20,000 tokens (20 MB), and ${room}.`);
  expect(await generated(engine, { ids: [5, 6, 7] }, { maxTokens: 2 })).toHaveLength(2);
  await engine.dispose();
});
