import { describe, expect, onTestFinished, test } from 'vitest';
import { openBrowserRepository } from '../../src/io/browser-repository.ts';
import { memoryStore } from '../../src/io/memory-store.ts';
import type { Repository } from '../../src/io/repository.ts';
import { openCheckpoint } from '../../src/models/checkpoint.ts';
import { greedyError, largestGap } from '../gpu/reference.ts';
import { startFakeHub } from '../support/fake-hub.ts';
import { expectParity, FAMILIES, familyReference, familyRepository, scoresOf } from '../support/families.ts';
import { fixtureRepository } from '../support/fixtures.ts';
import { dropped, packed, withHeader } from '../support/gguf-files.ts';
import { LLAMA3_ROPE } from '../support/random-llama.ts';
import { engineOf } from '../support/tiny-engine.ts';

const ggufOf = async (family: string, changes = {}) => packed(await familyRepository(family, changes), 'F32');
const descriptionOf = async (repository: Repository) => (await openCheckpoint(repository)).describe();
const chatOf = async (repository: Repository) => (await openCheckpoint(repository)).openChat();

describe.each(FAMILIES)('%s', (family) => {
  const reference = familyReference(family);

  test.each(['cpu', 'wasm'] as const)(
    'equals PyTorch on %s: steered, pooled, and at every precision',
    (backend) => expectParity(family, backend),
  );

  test('equals PyTorch as a GGUF file', async () => {
    const engine = await engineOf(await dropped(await ggufOf(family)));
    onTestFinished(engine.dispose);
    expect(await greedyError(engine, reference)).toBeLessThanOrEqual(1e-3);
  });

  test("gives transformers' ids, from its checkpoint and from a GGUF file", async () => {
    const { chats, probe } = reference;
    for (const repository of [await familyRepository(family), await dropped(await ggufOf(family))]) {
      const chat = await chatOf(repository);
      for (const { messages, ids } of chats) expect(chat.prompt(messages)).toEqual(ids);
      // SentencePiece puts a space before a whole text, and `encode` takes a piece of one.
      const text = family === 'mistral' ? ` ${probe.text}` : probe.text;
      expect(chat.encode(text)).toEqual(probe.ids);
      expect(chat.decode(probe.ids).normalize()).toBe(probe.text.normalize());
    }
  });

  test('equals PEFT with an adapter, which a quantized file runs as a branch', async () => {
    const adapter = await fixtureRepository(`families/${family}-adapter`);
    const { ids, logps } = reference.adapted;
    async function scores(repository: Repository, options = {}) {
      const engine = await engineOf(repository, { adapter, backend: 'wasm', ...options });
      return scoresOf(engine, ids).finally(engine.dispose);
    }
    const checkpoint = await familyRepository(family);
    expect(largestGap(await scores(checkpoint), logps)).toBeLessThanOrEqual(1e-3);
    const file = await dropped(await packed(checkpoint, 'Q4_0'));
    expect(largestGap(await scores(file, { weights: 'q8' }), await scores(file))).toBeLessThan(5e-3);
  });
});

test("a SentencePiece file without merges, as llama.cpp's converter writes it, merges by its scores", async () => {
  const file = await withHeader(await ggufOf('mistral'), {
    'tokenizer.ggml.merges': undefined,
    'thinktwice.space_prefix': undefined,
  });
  const chat = await chatOf(await dropped(file));
  const { chats, probe } = familyReference('mistral');
  expect(chat.prompt(chats[0].messages)).toEqual(chats[0].ids);
  expect(chat.encode(` ${probe.text}`)).toEqual(probe.ids);
});

test.each([
  ['smollm3', 'smaug-bpe'],
  ['qwen2', 'deepseek-r1-qwen'],
])('the pre-tokenizer of %s is also known by the name %s', async (family, pre) => {
  const chat = await chatOf(
    await dropped(await withHeader(await ggufOf(family), { 'tokenizer.ggml.pre': pre })),
  );
  const { text, ids } = familyReference(family).probe;
  expect(chat.encode(text)).toEqual(ids);
});

test.each([
  [{ no_rope_layers: [0, 1, 1, 1, 0] }, [false, true, true, true, false]],
  [{ no_rope_layers: null, no_rope_layer_interval: 2 }, [true, false, true, false, true]],
])('SmolLM3 skips RoPE where %j says, which a GGUF file could not', async (changes, rotates) => {
  expect((await descriptionOf(await familyRepository('smollm3', changes))).config).toMatchObject({ rotates });
  await expect(ggufOf('smollm3', changes)).rejects.toThrow("can't state which layers skip RoPE");
});

test("a Qwen is packed with linear RoPE scaling, but not with Llama 3's, which llama.cpp would not read", async () => {
  const rope_parameters = { rope_type: 'linear', factor: 4, rope_theta: 10_000 };
  const { config } = await descriptionOf(await dropped(await ggufOf('qwen2', { rope_parameters })));
  expect(config.ropeFrequencies[1]).toBeCloseTo(10_000 ** (-1 / 8) / 4, 9);
  await expect(ggufOf('qwen2', { rope_parameters: LLAMA3_ROPE })).rejects.toThrow("Llama 3's RoPE scaling");
});

describe('what would run wrongly', () => {
  const long = { max_position_embeddings: 8192, layer_types: undefined };
  const sliding = { ...long, sliding_window: 4096, use_sliding_window: true, max_window_layers: 2 };
  const WINDOW = 'sliding window of 4,096 tokens is shorter than its context of 8,192';

  test.each<[string, object, string]>([
    ['mistral', { ...long, sliding_window: 4096 }, WINDOW],
    ['mistral', { ...long, sliding_window: undefined }, WINDOW],
    ['qwen2', sliding, WINDOW],
    ['qwen3', { ...sliding, max_window_layers: 3, layer_types: ['sliding_attention'] }, WINDOW],
    ['smollm3', sliding, WINDOW],
    ['qwen3', { layer_types: ['linear_attention'] }, '"linear_attention"'],
    ['mistral', { model_type: 'mixtral', num_local_experts: 8 }, 'a mixture of 8 experts'],
    ['qwen3', { model_type: 'qwen3_moe', num_experts: 128 }, 'a mixture of 128 experts'],
    ['qwen2', { rope_parameters: null, rope_scaling: { type: 'yarn', factor: 4 } }, 'RoPE scaling "yarn"'],
    ['qwen3', { rope_scaling: { type: 'yarn', factor: 4 } }, 'RoPE scaling "yarn"'],
    ['qwen3', { partial_rotary_factor: 0.5 }, 'rotates only part of each head'],
    ['qwen3', { attention_bias: true }, 'biases (attention_bias)'],
    ['smollm3', { mlp_bias: true }, 'biases (mlp_bias)'],
    ['smollm3', { no_rope_layers: [1] }, 'fewer no_rope_layers than layers'],
  ])('is refused from config.json alone: %s with %j', async (family, changes, message) => {
    const repository = await familyRepository(family, changes);
    const opened: string[] = [];
    const open: Repository['open'] = (paths) => (opened.push(...paths), repository.open(paths));
    await expect(engineOf({ ...repository, open })).rejects.toThrow(message);
    expect(opened).toEqual(['config.json']);
  });

  test.each<[string, object]>([
    ['qwen2', { ...sliding, use_sliding_window: false }],
    ['qwen2', { ...sliding, max_window_layers: 3 }],
    ['qwen3', { ...sliding, layer_types: ['full_attention'] }],
    ['mistral', { ...long, sliding_window: 8192 }],
  ])('does not include a window that has no effect: %s with %j', async (family, changes) => {
    expect((await descriptionOf(await familyRepository(family, changes))).config.contextLength).toBe(8192);
  });

  /** A hub with one GGUF file, which is padded to a size at which its header is read first. */
  async function onHub(file: Uint8Array) {
    const padded = Buffer.concat([file], 2 ** 25);
    const hub = await startFakeHub({ repos: { 'lab/m-GGUF': { 'm.gguf': padded } } });
    onTestFinished(hub.close);
    return { hub, repository: await openBrowserRepository('lab/m-GGUF', memoryStore(), hub) };
  }

  test.each([
    ['mistral', { 'llama.attention.sliding_window': 512 }, 'sliding window of 512 tokens'],
    ['qwen2', { 'qwen2.attention.sliding_window': 512 }, 'sliding window of 512 tokens'],
    ['mistral', { 'llama.expert_count': 8 }, 'a mixture of 8 experts'],
    ['qwen3', { 'qwen3.rope.scaling.type': 'yarn' }, 'RoPE scaling "yarn"'],
  ])("is refused from a GGUF file's header: %s with %j", async (family, keys, message) => {
    const { hub, repository } = await onHub(await withHeader(await ggufOf(family), keys));
    hub.inject({ stallAfter: 2 ** 24 });
    await expect(engineOf(repository)).rejects.toThrow(message);
    expect(await repository.missingBytes(['m.gguf'])).toBe(2 ** 25);
  });

  test('includes biases in a GGUF file of a family without them', async () => {
    const file = await ggufOf('qwen2');
    const renamed = Buffer.from(file.toString('latin1').replaceAll('qwen2', 'llama'), 'latin1');
    const named = await withHeader(renamed, { 'tokenizer.ggml.pre': 'qwen2' });
    await expect(engineOf(await dropped(named))).rejects.toThrow('blk.0.attn_q.bias, which is no part of');
  });

  test('is not assumed of a file whose start failed to arrive', async () => {
    const { hub, repository } = await onHub(await ggufOf('qwen3'));
    hub.inject({ cutAfter: 100 });
    expect((await descriptionOf(repository)).config.architecture).toBe('qwen3');
  });
});
