import type { LlamaConfig } from '../llama-config.ts';

export interface TensorName {
  /** As transformers calls it. */
  name: string;
  gguf: string;
  shape: [number] | [number, number];
  /** Within each head, GGUF's row 2i + j is the checkpoint's row j × headSize / 2 + i. */
  interleaved: boolean;
}

/** Every tensor of a Llama. */
export function tensorNames(config: LlamaConfig): TensorName[] {
  const { hiddenSize, mlpSize, vocabSize } = config;
  const [queries, keys] = [config.heads * config.headSize, config.kvHeads * config.headSize];
  const named = (name: string, gguf: string, ...shape: TensorName['shape']): TensorName => ({
    name: `${name}.weight`,
    gguf: `${gguf}.weight`,
    shape,
    interleaved: /attn_[qk]$/.test(gguf),
  });
  const blocks = Array.from({ length: config.layers }, (_, layer) => {
    const part = (name: string, gguf: string, ...shape: TensorName['shape']): TensorName =>
      named(`model.layers.${layer}.${name}`, `blk.${layer}.${gguf}`, ...shape);
    return [
      part('input_layernorm', 'attn_norm', hiddenSize),
      part('self_attn.q_proj', 'attn_q', queries, hiddenSize),
      part('self_attn.k_proj', 'attn_k', keys, hiddenSize),
      part('self_attn.v_proj', 'attn_v', keys, hiddenSize),
      part('self_attn.o_proj', 'attn_output', hiddenSize, queries),
      part('post_attention_layernorm', 'ffn_norm', hiddenSize),
      part('mlp.gate_proj', 'ffn_gate', mlpSize, hiddenSize),
      part('mlp.up_proj', 'ffn_up', mlpSize, hiddenSize),
      part('mlp.down_proj', 'ffn_down', hiddenSize, mlpSize),
    ];
  });
  return [
    named('model.embed_tokens', 'token_embd', vocabSize, hiddenSize),
    ...blocks.flat(),
    named('model.norm', 'output_norm', hiddenSize),
    ...(config.tiedHead ? [] : [named('lm_head', 'output', vocabSize, hiddenSize)]),
  ];
}

/** Where a checkpoint's row lies in an interleaved tensor. */
export function interleavedRow(row: number, headSize: number): number {
  const within = row % headSize;
  return row - within + 2 * (within % (headSize / 2)) + Math.floor(within / (headSize / 2));
}

/** A divisor for each RoPE frequency, which is how Llama 3's scaling is stored. */
export const ROPE_DIVISORS = 'rope_freqs.weight';
