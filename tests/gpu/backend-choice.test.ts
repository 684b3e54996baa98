/** What is decided from a config alone, before the weights are downloaded. */
import { expect, onTestFinished, test } from 'vitest';
import { prepareInMemory } from '../../src/gpu/check/probes.ts';
import { fastestRuntime, loadEngine } from '../../src/gpu/load.ts';
import { openTransformer } from '../../src/gpu/open-transformer.ts';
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
  'SmolLM2-1.7B': shaped(24, 2048, 8192, 32, 32, 64, 49_152, 8192),
  'Llama-3.2-1B': shaped(16, 2048, 8192, 32, 8, 64, 128_256, 131_072),
  'Qwen3-0.6B': shaped(28, 1024, 3072, 16, 8, 128, 151_936, 40_960),
  'SmolLM3-3B': shaped(36, 2048, 11_008, 16, 4, 128, 128_256, 65_536),
};

test.each([
  ['SmolLM2-360M', 'wasm'],
  ['SmolLM2-1.7B', 'cpu'],
  ['Llama-3.2-1B', 'wasm'],
  ['Qwen3-0.6B', 'wasm'],
  ['SmolLM3-3B', 'cpu'],
])('a model of the shape of %s runs on %s by default', (name, backend) => {
  const json = JSON.parse(tinyConfig(SHAPES[name])['config.json']);
  const config = parseConfig({ owner: name, what: name, json });
  const runtime = { backend: 'cpu', forEightBits: { backend: 'wasm' } };
  expect(fastestRuntime({ config }, { runtime, weights: 'q8' }).backend).toBe(backend);
});

test('the KV cache on wasm ends with its 4 GiB', async () => {
  // A token takes 262 kB, so that 16,384 would fill them.
  const { description, tensors } = await randomLlama(shaped(8, 32, 32, 32, 32, 128, 320, 32_768));
  const prepared = await prepareInMemory('q8', tensors, (all) => decoderWeights(description, 'q8', all));
  const runtime = { ...(await openNodeRuntime('wasm', 1)), memory: 64e9 };
  const transformer = await openTransformer(description.config, prepared, runtime);
  onTestFinished(transformer.dispose);
  expect(mostTokens(transformer)).toBe(15_872);
  expect(noRoom(transformer, 20_000).message).toMatch(/wasm's memory has room .* a backend other than wasm/);
});

test('a model that wasm cannot hold is refused from its config, with what fits', async () => {
  const files = { ...tinyConfig(SHAPES['SmolLM3-3B']), 'tokenizer.json': '{}', 'model.safetensors': 'large' };
  const hub = await startFakeHub({ repos: { 'lab/large': files } });
  onTestFinished(hub.close);
  const store = memoryStore();
  const repository = await openBrowserRepository('lab/large', store, { endpoint: hub.endpoint });
  const runtime = await openNodeRuntime('wasm', 1);
  await expect(loadEngine({ repository, weights: 'q8', store, runtime })).rejects.toMatchObject({
    code: 'out-of-memory',
    message:
      'lab/large takes about 3.5 GB, and wasm has room for 3.0 GB. Choose q4, which takes 2.2 GB, or another backend.',
  });
  expect(hub.downloads().map(({ url }) => url.split('/').at(-1))).toEqual(['config.json']);
});

test('a GGUF file is refused from its size, unless that leaves a doubt', () => {
  const check = (bytes: number) => () => checkWasmHolds('It', { file: 'it-Q4_K_M.gguf', bytes }, 'q8');
  expect(check(4.9e9)).toThrow('Choose a model of under 2.7 billion parameters at q8 or 4.3 billion at q4');
  expect(check(2.3e9)).not.toThrow();
});
