import { range, sum } from 'd3-array';
import type { ModelInfo } from '../../core/model-info.ts';
import { unsupported } from '../files.ts';
import type { Architecture, ConfigSource, TensorSpec } from './architecture.ts';
import type { ModelConfig } from './config.ts';
import { llama } from './llama.ts';
import { mistral } from './mistral.ts';
import { qwen2 } from './qwen2.ts';
import { qwen3 } from './qwen3.ts';
import { smollm3 } from './smollm3.ts';

/** By `model_type` in config.json, which is also `general.architecture` in a GGUF file. */
export const ARCHITECTURES: Record<string, Architecture> = {
  llama,
  mistral,
  qwen2,
  qwen3,
  smollm3,
};

export const EMBEDDING = 'model.embed_tokens.weight';
export const HEAD = 'lm_head.weight';

export function isSupported(type: unknown): type is string {
  return typeof type === 'string' && Object.hasOwn(ARCHITECTURES, type);
}

/** Why a model of this type is refused. */
function unknownArchitecture(type: unknown): string {
  const known = new Intl.ListFormat('en').format(Object.keys(ARCHITECTURES).map((name) => `"${name}"`));
  return `its architecture is ${typeof type === 'string' ? `"${type}"` : 'not stated'}, and only ${known} are supported`;
}

/** The family that a config names. Experts are looked for first, since Mixtral's GGUF files say "llama". */
export function familyOf({ owner, json }: ConfigSource): Architecture {
  const experts = json.num_local_experts ?? json.num_experts ?? json.n_routed_experts;
  if (typeof experts === 'number' && experts > 0)
    unsupported(owner, `it is a mixture of ${experts} experts, and only dense models are supported`);
  const type = json.model_type;
  if (isSupported(type)) return ARCHITECTURES[type]!;
  const examples = Object.values(ARCHITECTURES).map(({ examples }) => examples);
  unsupported(owner, `${unknownArchitecture(type)} (${examples.join(', ')})`);
}

export function parseConfig(source: ConfigSource): ModelConfig {
  return familyOf(source).parse(source);
}

export function architectureOf({ architecture }: ModelConfig): Architecture {
  return ARCHITECTURES[architecture]!;
}

/** A whole model's weights by the names that they are prepared under, such as "3.qkv", in a GGUF file's order. */
export function modelWeights(config: ModelConfig): Map<string, TensorSpec[]> {
  const { layers, hiddenSize, vocabSize, tiedHead } = config;
  const block = Object.entries(architectureOf(config).tensors(config));
  const weights = new Map<string, TensorSpec[]>();
  const shape: TensorSpec['shape'] = [vocabSize, hiddenSize];
  weights.set(embeddingName(config), [{ name: EMBEDDING, gguf: 'token_embd.weight', shape }]);
  for (const layer of range(layers)) {
    const inLayer = (tensor: TensorSpec): TensorSpec => ({
      ...tensor,
      name: `model.layers.${layer}.${tensor.name}`,
      gguf: `blk.${layer}.${tensor.gguf}`,
    });
    for (const [name, tensors] of block) weights.set(`${layer}.${name}`, tensors.map(inLayer));
  }
  weights.set('norm', [{ name: 'model.norm.weight', gguf: 'output_norm.weight', shape: [hiddenSize] }]);
  if (!tiedHead) weights.set('head', [{ name: HEAD, gguf: 'output.weight', shape }]);
  return weights;
}

/** A tied embedding is stored once, as the head. */
export function embeddingName({ tiedHead }: ModelConfig): string {
  return tiedHead ? 'head' : 'embedding';
}

export function isVector([first]: TensorSpec[]): boolean {
  return first!.shape.length === 1;
}

export function modelTensors(config: ModelConfig): TensorSpec[] {
  return [...modelWeights(config).values()].flat();
}

export function parameterCount(config: ModelConfig): number {
  return sum(modelTensors(config), ({ shape: [rows, columns = 1] }) => rows * columns);
}

/** What a config tells of a model's `ModelInfo`. */
export function shapeOf(
  config: ModelConfig,
): Pick<ModelInfo, 'architecture' | 'layers' | 'hiddenSize' | 'vocabSize' | 'contextLength' | 'parameters'> {
  const { architecture, layers, hiddenSize, vocabSize, contextLength } = config;
  return { architecture, layers, hiddenSize, vocabSize, contextLength, parameters: parameterCount(config) };
}
