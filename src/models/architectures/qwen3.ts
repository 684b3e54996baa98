import type { Architecture } from './architecture.ts';
import { withDefaults } from './config.ts';
import { llamaBlock, llamaTensors, parseWithoutBiases } from './llama.ts';
import { checkAttentionSpan, qwenWindow } from './sliding-window.ts';

/** A Llama that normalises each head of its queries and keys. */
export const qwen3: Architecture = {
  label: 'Qwen3',
  examples: 'Qwen3',
  gguf: 'qwen3',

  parse(source) {
    const config = parseWithoutBiases(withDefaults(source, { head_dim: 128 }));
    checkAttentionSpan(source, config, qwenWindow(source, config));
    return config;
  },

  tensors: (config) => ({
    ...llamaTensors(config, { interleaved: false }),
    queryNorm: [{ name: 'self_attn.q_norm.weight', gguf: 'attn_q_norm.weight', shape: [config.headSize] }],
    keyNorm: [{ name: 'self_attn.k_norm.weight', gguf: 'attn_k_norm.weight', shape: [config.headSize] }],
  }),

  block: (ops, _config, x) =>
    llamaBlock(ops, x, (qkv) => ops.attention(ops.qkNorm(qkv, 'queryNorm', 'keyNorm'), { rope: true })),
};
