/** A checkpoint that thinks in readable words. Its layers add nothing, so each token follows from the last alone. */
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { Page } from '@playwright/test';
import { range } from 'd3-array';
import { floatTensor, safetensorsParts } from '../../src/io/safetensors.ts';

const tiny = (name: string): string => readFileSync(`tests/fixtures/tiny-llama/${name}`, 'utf8');

const WIDTH = 64;
const BASE_VOCABULARY = 320;
/** The logit of a token that may follow. The others have 0. */
const LIKELY = 16;
const SWITCH = "{% if enable_thinking is false %}{{ '<think>\\n\\n</think>' }}{% endif %}";

/** The tokens that may follow each token, all equally likely. A token with none ends the turn. */
export type Grammar = Record<string, string[]>;

/** A reply opens with `<think>`, and forced text goes on as `<think>` does. */
function thinkerFiles(grammar: Grammar, layers = 2): { name: string; mimeType: string; buffer: Buffer }[] {
  const words = [...new Set(['<think>', '</think>', ...Object.entries(grammar).flat(2)])];
  const vocabulary = BASE_VOCABULARY + words.length;
  const [config, tokenizer] = ['config.json', 'tokenizer.json'].map((name) => JSON.parse(tiny(name)));
  const lineBreak: number = tokenizer.model.vocab['Ċ'];
  const added = words.map((content, at) => ({ id: BASE_VOCABULARY + at, content, special: false }));

  // A token's embedding is one axis, which the last norm stretches to √WIDTH.
  const axisOf = (id: number): number =>
    id === lineBreak ? words.length : Math.max(0, id - BASE_VOCABULARY);
  const embedding = new Float32Array(vocabulary * WIDTH);
  for (let id = 0; id < vocabulary; id++) embedding[id * WIDTH + axisOf(id)] = 1;
  const head = new Float32Array(vocabulary * WIDTH);
  [...words.map((word) => grammar[word]), ['<think>']].forEach((next, axis) => {
    const ids: number[] = next?.map((word) => BASE_VOCABULARY + words.indexOf(word)) ?? [config.eos_token_id];
    for (const id of ids) head[id * WIDTH + axis] = LIKELY / Math.sqrt(WIDTH);
  });

  const filled = (name: string, shape: number[], value: number): ReturnType<typeof floatTensor> =>
    floatTensor(`model.${name}.weight`, shape, new Float32Array(shape.reduce((a, b) => a * b)).fill(value));
  const matrices = [
    ...['q', 'k', 'v', 'o'].map((name) => `self_attn.${name}`),
    'mlp.gate',
    'mlp.up',
    'mlp.down',
  ];
  const tensors = [
    floatTensor('model.embed_tokens.weight', [vocabulary, WIDTH], embedding),
    floatTensor('lm_head.weight', [vocabulary, WIDTH], head),
    filled('norm', [WIDTH], 1),
    ...range(layers).flatMap((layer) => [
      ...['input', 'post_attention'].map((name) => filled(`layers.${layer}.${name}_layernorm`, [WIDTH], 1)),
      ...matrices.map((name) => filled(`layers.${layer}.${name}_proj`, [WIDTH, WIDTH], 0)),
    ]),
  ];
  const files = {
    'config.json': JSON.stringify({
      ...config,
      vocab_size: vocabulary,
      num_hidden_layers: layers,
      num_key_value_heads: config.num_attention_heads,
      intermediate_size: WIDTH,
      max_position_embeddings: 16_384,
    }),
    'tokenizer.json': JSON.stringify({ ...tokenizer, added_tokens: [...tokenizer.added_tokens, ...added] }),
    'tokenizer_config.json': tiny('tokenizer_config.json'),
    'chat_template.jinja': tiny('chat_template.jinja') + SWITCH,
    'model.safetensors': Buffer.concat(safetensorsParts(tensors)),
  };
  return Object.entries(files).map(([name, content]) => ({
    name,
    mimeType: 'text/plain',
    buffer: Buffer.from(content),
  }));
}

/** Three paragraphs of thinking, of which one reflects, and then the answer 4. */
export const THINKS_OF_FOUR: Grammar = {
  '<think>': ['One.\n\n'],
  'One.\n\n': ['Wait, two.\n\n'],
  'Wait, two.\n\n': ['Three.\n\n'],
  'Three.\n\n': ['</think>'],
  '</think>': ['It is 4.'],
};

export function writeThinker(folder: string, grammar: Grammar, layers?: number): void {
  mkdirSync(folder, { recursive: true });
  for (const { name, buffer } of thinkerFiles(grammar, layers))
    writeFileSync(path.join(folder, name), buffer);
}

export async function loadThinker(page: Page, grammar: Grammar): Promise<void> {
  await page.getByRole('button', { name: /^Model:/ }).click();
  await page.getByLabel('GGUF files').setInputFiles(thinkerFiles(grammar));
  await page
    .getByRole('dialog')
    .getByRole('button', { name: /^Load (?!tiny).* · no download/ })
    .click();
  await page.getByRole('button', { name: /^Model:.* (wasm|webgpu) · / }).waitFor();
}
