/** What the hardware check does, in the order of its worth: the time may run out. */
import { type Backend, WEIGHTS, type Weights } from '../../core/model-info.ts';
import type { ModelConfig } from '../../models/architectures/config.ts';
import { ARCHITECTURES, parseConfig } from '../../models/architectures/table.ts';

export type GpuBackend = Extract<Backend, 'webgpu' | 'cuda'>;

export interface ModelStep {
  name: string;
  config: ModelConfig;
  weights: Weights;
  /** A model of a real size, which is also timed. */
  large: boolean;
}

/** The first step starts the backend, and runs the device check. */
export const DEVICE_STEP = 'device';

const SMALL = {
  num_hidden_layers: 4,
  hidden_size: 256,
  intermediate_size: 512,
  num_attention_heads: 4,
  num_key_value_heads: 2,
  vocab_size: 1024,
};
const LLAMA_3 = { model_type: 'llama', num_attention_heads: 32, num_key_value_heads: 8, vocab_size: 128_256 };
/** Llama 3.2 1B and Llama 3.1 8B. */
const LARGE = {
  '1B': { num_hidden_layers: 16, hidden_size: 2048, intermediate_size: 8192, tie_word_embeddings: true },
  '8B': { num_hidden_layers: 32, hidden_size: 4096, intermediate_size: 14_336 },
};
const LARGE_ORDER = [
  ['1B', 'q8'],
  ['8B', 'q4'],
  ['1B', 'q4'],
  ['1B', 'f32'],
  ['8B', 'q8'],
  ['8B', 'f32'],
] as const;

function stepOf(model: string, shape: object, weights: Weights, large: boolean): ModelStep {
  const json = { max_position_embeddings: 4096, rms_norm_eps: 1e-5, rope_theta: 500_000, ...shape };
  const config = parseConfig({ owner: model, what: model, json });
  return { name: `${model}-${weights}`, config, weights, large };
}

export const MODEL_STEPS: ModelStep[] = [
  ...Object.keys(ARCHITECTURES).flatMap((family) =>
    WEIGHTS.map((weights) => stepOf(family, { ...SMALL, model_type: family }, weights, false)),
  ),
  ...LARGE_ORDER.map(([size, weights]) => stepOf(size, { ...LLAMA_3, ...LARGE[size] }, weights, true)),
];
