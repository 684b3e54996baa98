import { z } from 'zod';
import { validate } from '../../core/validate.ts';
import { unsupported } from '../files.ts';
import type { Architecture, Ops } from './architecture.ts';
import { parseCommonConfig } from './config.ts';

const biasSchema = z.object({ attention_bias: z.boolean().optional(), mlp_bias: z.boolean().optional() });

/** Llama's block. Its relatives differ only in `attend`, which takes the stacked queries, keys and values. */
export function llamaBlock<T>(ops: Ops<T>, x: T, attend: (qkv: T) => T): T {
  const qkv = ops.linear(ops.rmsNorm(x, 'attentionNorm'), 'qkv');
  const h = ops.add(x, ops.linear(attend(qkv), 'out'));

  const gateUp = ops.linear(ops.rmsNorm(h, 'mlpNorm'), 'gateUp');
  const mlp = ops.linear(ops.swiglu(gateUp), 'down');
  return ops.add(h, ops.steer(mlp));
}

export const llama: Architecture = {
  label: 'Llama',
  examples: 'Llama 3, SmolLM2',
  gguf: 'llama',

  parse(source) {
    const config = parseCommonConfig(source);
    const { attention_bias, mlp_bias } = validate(biasSchema, source.json, source.what, 'damaged-file');
    if (attention_bias || mlp_bias) unsupported(source.owner, 'its layers have biases');
    return config;
  },

  tensors({ hiddenSize: dim, mlpSize, heads, kvHeads, headSize }) {
    const [q, kv] = [heads * headSize, kvHeads * headSize];
    return {
      attentionNorm: [{ name: 'input_layernorm.weight', gguf: 'attn_norm.weight', shape: [dim] }],
      qkv: [
        { name: 'self_attn.q_proj.weight', gguf: 'attn_q.weight', shape: [q, dim], interleaved: true },
        { name: 'self_attn.k_proj.weight', gguf: 'attn_k.weight', shape: [kv, dim], interleaved: true },
        { name: 'self_attn.v_proj.weight', gguf: 'attn_v.weight', shape: [kv, dim] },
      ],
      out: [{ name: 'self_attn.o_proj.weight', gguf: 'attn_output.weight', shape: [dim, q] }],
      mlpNorm: [{ name: 'post_attention_layernorm.weight', gguf: 'ffn_norm.weight', shape: [dim] }],
      gateUp: [
        { name: 'mlp.gate_proj.weight', gguf: 'ffn_gate.weight', shape: [mlpSize, dim] },
        { name: 'mlp.up_proj.weight', gguf: 'ffn_up.weight', shape: [mlpSize, dim] },
      ],
      down: [{ name: 'mlp.down_proj.weight', gguf: 'ffn_down.weight', shape: [dim, mlpSize] }],
    };
  },

  block: (ops, _config, x) => llamaBlock(ops, x, (qkv) => ops.attention(qkv, { rope: true })),
};
