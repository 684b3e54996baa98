import type { Architecture, TensorSpec } from './architecture.ts';
import { parseCommonConfig } from './config.ts';
import { llamaBlock, llamaTensors } from './llama.ts';
import { checkAttentionSpan, qwenWindow } from './sliding-window.ts';

function biasOf({ name, gguf, shape: [outputs] }: TensorSpec): TensorSpec {
  return { name: name.replace(/weight$/, 'bias'), gguf: gguf.replace(/weight$/, 'bias'), shape: [outputs] };
}

/** A Llama with biases on its queries, keys and values. Qwen2.5, QwQ and R1's distillations of Qwen are of this type. */
export const qwen2: Architecture = {
  label: 'Qwen2',
  examples: 'Qwen2.5, QwQ',
  gguf: 'qwen2',

  parse(source) {
    const config = parseCommonConfig(source);
    checkAttentionSpan(source, config, qwenWindow(source, config));
    return config;
  },

  tensors(config) {
    const tensors = llamaTensors(config, { interleaved: false });
    return { ...tensors, qkvBias: tensors.qkv.map(biasOf) };
  },

  block: (ops, _config, x) =>
    llamaBlock(ops, x, (qkv) => ops.attention(ops.addBias(qkv, 'qkvBias'), { rope: true })),
};
