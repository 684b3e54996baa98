import type { Architecture } from '../../src/models/architectures/architecture.ts';
import { type ModelConfig, parseCommonConfig } from '../../src/models/architectures/config.ts';
import { llama } from '../../src/models/architectures/llama.ts';

/** A made-up family with every op that Llama leaves out: biases, norms on q and k, and layers without RoPE. */
export const extended: Architecture<ModelConfig & { ropeInterval: number }> = {
  label: 'Extended',
  examples: 'none',
  gguf: 'extended',
  parse: (source) => ({ ...parseCommonConfig(source), ropeInterval: 2 }),
  tensors: (config) => ({
    ...llama.tensors(config),
    qkvBias: llama.tensors(config).qkv.map(({ name, gguf, shape }) => ({
      name: name.replace('weight', 'bias'),
      gguf: gguf.replace('weight', 'bias'),
      shape: [shape[0]],
    })),
    qNorm: [{ name: 'self_attn.q_norm.weight', gguf: 'attn_q_norm.weight', shape: [config.headSize] }],
    kNorm: [{ name: 'self_attn.k_norm.weight', gguf: 'attn_k_norm.weight', shape: [config.headSize] }],
  }),
  block(ops, config, x, layer) {
    const qkv = ops.addBias(ops.linear(ops.rmsNorm(x, 'attentionNorm'), 'qkv'), 'qkvBias');
    const rope = layer % config.ropeInterval === 0;
    const h = ops.add(x, ops.linear(ops.attention(ops.qkNorm(qkv, 'qNorm', 'kNorm'), { rope }), 'out'));
    const mlp = ops.linear(ops.swiglu(ops.linear(ops.rmsNorm(h, 'mlpNorm'), 'gateUp')), 'down');
    return ops.add(h, ops.steer(mlp));
  },
};
