/** What is decided from a config alone, before the weights are downloaded. */
import { expect, onTestFinished, test, vi } from 'vitest';
import { prepareInMemory } from '../../src/gpu/check/probes.ts';
import { loadEngine } from '../../src/gpu/load.ts';
import { openTransformer } from '../../src/gpu/open-transformer.ts';
import { fastestRuntime, race } from '../../src/gpu/runtimes/fastest.ts';
import { openNodeRuntime } from '../../src/gpu/runtimes/node.ts';
import { mostTokens, noRoom } from '../../src/gpu/schedule/sequence.ts';
import { decoderWeights } from '../../src/gpu/weights/decoder.ts';
import { openBrowserRepository } from '../../src/io/browser-repository.ts';
import { memoryStore } from '../../src/io/memory-store.ts';
import { parseConfig } from '../../src/models/architectures/table.ts';
import { checkWasmHolds } from '../../src/models/needs.ts';
import { startFakeHub } from '../support/fake-hub.ts';
import { randomLlama } from '../support/random-llama.ts';
import { tinyConfig } from '../support/tiny-engine.ts';

const shaped = (layers, width, mlp, heads, kvHeads, headSize, vocabulary, context) => ({
  num_hidden_layers: layers,
  hidden_size: width,
  intermediate_size: mlp,
  num_attention_heads: heads,
  num_key_value_heads: kvHeads,
  head_dim: headSize,
  vocab_size: vocabulary,
  max_position_embeddings: context,
  tie_word_embeddings: true,
});
const SHAPES = {
  'SmolLM2-360M': shaped(32, 960, 2560, 15, 5, 64, 49_152, 8192),
  'SmolLM3-3B': shaped(36, 2048, 11_008, 16, 4, 128, 128_256, 65_536),
};

function configOf(name) {
  const json = JSON.parse(tinyConfig(SHAPES[name])['config.json']);
  return parseConfig({ owner: name, what: name, json });
}

test('the default backend is raced once for each shape, processor and number of threads', async () => {
  const store = memoryStore();
  async function chosen(
    times,
    { name = 'SmolLM3-3B', processor = 'A', device = '2 threads', memory = 16e9 } = {},
  ) {
    const runtime = { backend: 'cpu', processor, memory, ownKernels: { backend: 'wasm', device } };
    const choice = { runtime, weights: 'q8', store };
    return (await fastestRuntime({ config: configOf(name) }, choice, {}, async () => times)).backend;
  }
  const [oursWin, theirsWin, close] = [
    [1, 2],
    [2, 1],
    [1.1, 1],
  ];
  expect(await Promise.all([chosen(theirsWin), chosen(oursWin)])).toEqual(['cpu', 'cpu']);
  expect(await chosen(oursWin, { name: 'SmolLM2-360M' })).toBe('wasm');
  expect(await chosen(theirsWin, { name: 'SmolLM2-360M' })).toBe('wasm');
  expect(await chosen(oursWin, { processor: 'B' })).toBe('wasm');
  expect(await chosen(close, { device: '8 threads' })).toBe('wasm');
  // ONNX Runtime maps its weights, which can then be paged out.
  expect(await chosen(oursWin, { processor: 'C', memory: 4e9 })).toBe('cpu');

  const lock = vi.spyOn(store, 'lock');
  expect(await chosen(oursWin)).toBe('cpu');
  expect(lock).not.toHaveBeenCalled();
  for (const { path } of await store.list('prepared')) await store.write(path, Uint8Array.of(0));
  expect(await chosen(theirsWin, { name: 'SmolLM2-360M' })).toBe('cpu');
});

test.each([4, 8])('the race at %i bits times both backends', async (bits) => {
  const runtime = await openNodeRuntime(undefined, 1);
  const times = await race({ ...configOf('SmolLM2-360M'), layers: 1 }, bits, [runtime.ownKernels, runtime]);
  expect(times.map((time) => time > 0)).toEqual([true, true]);
});

test('THINKTWICE_KERNELS names the instructions, and an unknown name is refused with the known', async () => {
  onTestFinished(vi.unstubAllEnvs);
  vi.stubEnv('THINKTWICE_KERNELS', 'webassembly');
  expect((await openNodeRuntime('wasm', 1)).device).toBe('1 thread');
  vi.stubEnv('THINKTWICE_KERNELS', 'SSE');
  await expect(openNodeRuntime('wasm', 1)).rejects.toThrow(/is "SSE". This machine has: .*WebAssembly/);
});

test('in a browser, the KV cache of a small model ends with its one memory of 4 GiB', async () => {
  // A token takes 133 kB, so that 32,264 would fill them.
  const { description, tensors } = await randomLlama(shaped(8, 32, 32, 32, 32, 128, 320, 32_768));
  const prepared = await prepareInMemory('q8', tensors, (all) => decoderWeights(description, 'q8', all));
  const runtime = { ...(await openNodeRuntime('wasm', 1)), memory: undefined };
  const transformer = await openTransformer(description.config, prepared, runtime);
  onTestFinished(transformer.dispose);
  expect(mostTokens(transformer)).toBe(31_744);
  expect(noRoom(transformer, 32_000).message).toMatch(/wasm's memory has room .* a backend other than wasm/);
});

test('a model that wasm cannot hold is refused from its config, with what fits', async () => {
  const files = { ...tinyConfig(SHAPES['SmolLM3-3B']), 'tokenizer.json': '{}', 'model.safetensors': 'large' };
  const hub = await startFakeHub({ repos: { 'lab/large': files } });
  onTestFinished(hub.close);
  const store = memoryStore();
  const repository = await openBrowserRepository('lab/large', store, { endpoint: hub.endpoint });
  const runtime = { ...(await openNodeRuntime('wasm', 1)), memory: 3e9 };
  await expect(loadEngine({ repository, weights: 'q8', store, runtime })).rejects.toMatchObject({
    code: 'out-of-memory',
    message:
      'lab/large takes about 3.5 GB, and wasm has room for 3.0 GB. Choose q4, which takes 2.2 GB, or another backend.',
  });
  expect(hub.downloads().map(({ url }) => url.split('/').at(-1))).toEqual(['config.json']);
});

test('a GGUF file is refused from its size, unless that leaves a doubt', () => {
  const check = (bytes: number) => () => checkWasmHolds('It', { file: 'it-Q4_K_M.gguf', bytes }, 'q8');
  expect(check(4.9e9)).toThrow('Choose a model of under 4.1 billion parameters at q8 or 6.6 billion at q4');
  expect(check(3.5e9)).not.toThrow();
});
