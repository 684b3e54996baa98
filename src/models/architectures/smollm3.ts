import { range } from 'd3-array';
import { z } from 'zod';
import { UserError } from '../../core/errors.ts';
import { validate } from '../../core/validate.ts';
import type { Architecture } from './architecture.ts';
import { type ModelConfig, withDefaults } from './config.ts';
import { llama, llamaBlock } from './llama.ts';

interface SmolLm3Config extends ModelConfig {
  /** Whether each layer applies RoPE. */
  rotates: boolean[];
}

/** A GGUF file can't state which layers skip RoPE, and llama.cpp assumes this interval, as transformers does. */
const NO_ROPE_INTERVAL = 4;

const rotatesAt = (layer: number, interval: number): boolean => (layer + 1) % interval !== 0;

const noRopeSchema = z.object({
  // Despite the name, 1 means that the layer applies RoPE.
  no_rope_layers: z.array(z.literal([0, 1])).nullish(),
  no_rope_layer_interval: z.int().positive().default(NO_ROPE_INTERVAL),
});

/** A Llama in which some layers skip RoPE. */
export const smollm3: Architecture<SmolLm3Config> = {
  label: 'SmolLM3',
  examples: 'SmolLM3',
  gguf: 'smollm3',

  parse(source) {
    const config = llama.parse(withDefaults(source, { tie_word_embeddings: true, rope_theta: 2_000_000 }));
    const stated = validate(noRopeSchema, source.json, source.what, 'damaged-file');
    if (stated.no_rope_layers && stated.no_rope_layers.length < config.layers)
      throw new UserError('damaged-file', `${source.what} has fewer no_rope_layers than layers.`);
    const rotates = range(config.layers).map((layer) =>
      stated.no_rope_layers
        ? stated.no_rope_layers[layer] === 1
        : rotatesAt(layer, stated.no_rope_layer_interval),
    );
    return { ...config, rotates };
  },

  lostInGguf: ({ rotates }) =>
    rotates.every((each, layer) => each === rotatesAt(layer, NO_ROPE_INTERVAL))
      ? undefined
      : 'which layers skip RoPE, unless that is every fourth',

  tensors: (config) => llama.tensors(config),

  block: (ops, { rotates }, x, layer) =>
    llamaBlock(ops, x, (qkv) => ops.attention(qkv, { rope: rotates[layer]! })),
};
