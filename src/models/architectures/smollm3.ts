import { range } from 'd3-array';
import { z } from 'zod';
import { validate } from '../../core/validate.ts';
import type { Architecture } from './architecture.ts';
import type { ModelConfig } from './config.ts';
import { llama, llamaBlock } from './llama.ts';

interface SmolLm3Config extends ModelConfig {
  /** Whether each layer applies RoPE. */
  rotates: boolean[];
}

/** A GGUF file can't state which layers skip RoPE, and llama.cpp assumes this interval, as transformers does. */
const NO_ROPE_INTERVAL = 4;

const noRopeSchema = (layers: number) =>
  z.object({
    // Despite the name, 1 means that the layer applies RoPE.
    no_rope_layers: z
      .array(z.literal([0, 1]))
      .min(layers)
      .nullish(),
    no_rope_layer_interval: z.int().positive().default(NO_ROPE_INTERVAL),
  });

/** A Llama in which some layers skip RoPE. */
export const smollm3: Architecture<SmolLm3Config> = {
  label: 'SmolLM3',
  examples: 'SmolLM3',
  gguf: 'smollm3',

  parse(source) {
    // Unlike a Llama, it ties its head unless it says otherwise.
    const config = llama.parse({ ...source, json: { tie_word_embeddings: true, ...source.json } });
    const stated = validate(noRopeSchema(config.layers), source.json, source.what, 'damaged-file');
    const rotates = range(config.layers).map((layer) =>
      stated.no_rope_layers
        ? stated.no_rope_layers[layer] === 1
        : (layer + 1) % stated.no_rope_layer_interval !== 0,
    );
    return { ...config, rotates };
  },

  tensors: (config) => llama.tensors(config),

  block: (ops, { rotates }, x, layer) =>
    llamaBlock(ops, x, (qkv) => ops.attention(qkv, { rope: rotates[layer]! })),
};
