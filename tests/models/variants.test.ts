import { describe, expect, test } from 'vitest';
import type { Engine } from '../../src/core/engine.ts';
import { openCheckpoint } from '../../src/models/checkpoint.ts';
import { largestGap } from '../gpu/reference.ts';
import { fixtureRepository, readFixture } from '../support/fixtures.ts';
import { safetensorsOf } from '../support/safetensors.ts';
import { engineOf, tinyConfig } from '../support/tiny-engine.ts';

const { ids, cases } = readFixture('tiny-llama-variants.json');
const scores = async (engine: Engine) => (await engine.score({ ids: ids.slice(0, 1) }, [ids.slice(1)]))[0];

test.each(cases)('equals PyTorch with $config and adapter $adapter', async ({ config, adapter, logps }) => {
  const { rope_theta, ...rope_scaling } = config.rope_parameters ?? {};
  const layouts = rope_theta
    ? [config, { ...config, rope_parameters: undefined, rope_theta, rope_scaling }]
    : [config];
  for (const layout of layouts) {
    const repository = await fixtureRepository('tiny-llama', tinyConfig(layout));
    const engine = await engineOf(repository, {
      adapter: adapter && (await fixtureRepository(`tiny-adapter-${adapter}`)),
    });
    expect(largestGap(await scores(engine), logps)).toBeLessThan(1e-3);
    expect(engine.notes).toEqual([]);
  }
});

test("a template like Llama 3.2's gives one BOS, a pinned date and every end token", async () => {
  const template = [
    '{{- bos_token }}{%- if not date_string is defined %}{%- set date_string = strftime_now("%d %b %Y") %}{%- endif %}',
    'Date: {{ date_string }}{%- for message in messages %}<|im_start|>{{ message.content | trim }}<|im_end|>{%- endfor %}<|im_start|>',
  ].join('');
  const tokenizer = readFixture('tiny-llama/tokenizer.json');
  const bos = { SpecialToken: { id: '<|begin|>', type_id: 0 } };
  tokenizer.post_processor = {
    type: 'TemplateProcessing',
    single: [bos, { Sequence: { id: 'A', type_id: 0 } }],
    pair: [],
  };
  const repository = await fixtureRepository('tiny-llama', {
    'chat_template.jinja': undefined,
    'tokenizer.json': JSON.stringify(tokenizer),
    'tokenizer_config.json': JSON.stringify({ chat_template: template, bos_token: { content: '<|begin|>' } }),
    'generation_config.json': JSON.stringify({ eos_token_id: [7, 2, 9] }),
  });
  const chat = await (await openCheckpoint(repository)).openChat();
  const text = chat.decode(chat.prompt([{ role: 'user', content: ' Hi ' }]));
  expect(text).toBe('<|begin|>Date: 26 Jul 2024<|im_start|>Hi<|im_end|><|im_start|>');
  expect(chat.stopIds).toEqual([2, 7, 9]);
});

describe('adapters', () => {
  const settings = (changes: object) => ({
    'adapter_config.json': JSON.stringify({
      ...readFixture('tiny-adapter-patterns/adapter_config.json'),
      ...changes,
    }),
  });
  const factors = (shapes: Record<string, number[]>) => ({
    'adapter_model.safetensors': safetensorsOf(
      Object.entries(shapes).map(([name, shape]) => ({
        name: `base_model.model.model.layers.${name}.weight`,
        dtype: 'F32',
        shape,
        data: new Float32Array(shape[0] * shape[1]),
      })),
    ),
  });
  const tuning = (changes: object) => ({
    'thinktwice.json': JSON.stringify({ version: 1, protocol: 'trained', ...changes }),
  });
  const load = async (changes = {}) =>
    engineOf(await fixtureRepository('tiny-llama'), {
      adapter: await fixtureRepository('tiny-adapter-patterns', changes),
    });

  test.each([
    [settings({ use_dora: true }), 'DoRA'],
    [settings({ peft_type: 'IA3' }), 'IA3'],
    [settings({ bias: 'all' }), 'biases'],
    [settings({ init_lora_weights: 'pissa_niter_4' }), 'pissa'],
    [settings({ trainable_token_indices: [1] }), 'trainable tokens'],
    [settings({ alpha_pattern: { '(': 1 } }), 'alpha_pattern'],
    [{ 'adapter_model.safetensors': undefined }, 'has no adapter_model.safetensors'],
    [factors({ '0.mlp.up_proj.lora_A': [2, 64] }), 'only one of the two factors'],
    [factors({ '0.mlp.up_proj.lora_A': [2, 32], '0.mlp.up_proj.lora_B': [96, 2] }), 'for another model'],
    [factors({ '9.mlp.up_proj.lora_A': [2, 64], '9.mlp.up_proj.lora_B': [96, 2] }), 'has no model.layers.9'],
    [
      tuning({ base: { name: 'a', revision: 'b', architecture: 'llama', layers: 3, hiddenSize: 64 } }),
      '3 layers',
    ],
    [tuning({ version: 2 }), 'Update thinktwice'],
  ])('what we cannot honour is refused by name (%#)', async (changes, message) => {
    await expect(load(changes)).rejects.toMatchObject({
      name: 'UserError',
      message: expect.stringContaining(message),
    });
  });

  test('another base only warns, and the protocol is passed on', async () => {
    const { notes, info } = await load({
      ...settings({ base_model_name_or_path: 'lab/other' }),
      ...tuning({}),
    });
    expect(notes![0]).toContain('trained on lab/other');
    expect(info.protocol).toBe('trained');
  });
});
