import { range, sum } from 'd3-array';
import { unsupported } from '../files.ts';
import type { Architecture, ConfigSource, TensorSpec } from './architecture.ts';
import type { ModelConfig } from './config.ts';
import { llama } from './llama.ts';
import { smollm3 } from './smollm3.ts';

/** By `model_type` in config.json, which is also `general.architecture` in a GGUF file. */
export const ARCHITECTURES: Record<string, Architecture> = {
  llama,
  smollm3,
};

export const EMBEDDING = 'model.embed_tokens.weight';
export const HEAD = 'lm_head.weight';

export function isSupported(type: unknown): type is string {
  return typeof type === 'string' && Object.hasOwn(ARCHITECTURES, type);
}

/** Why a model of this type is refused. */
export function unknownArchitecture(type: unknown): string {
  const known = Object.keys(ARCHITECTURES).map((name) => `"${name}"`);
  const supported = `${new Intl.ListFormat('en').format(known)} ${known.length > 1 ? 'are' : 'is'} supported`;
  return `its architecture is ${typeof type === 'string' ? `"${type}"` : 'not stated'}, and only ${supported}`;
}

export function parseConfig(source: ConfigSource): ModelConfig {
  const type = source.json.model_type;
  if (isSupported(type)) return ARCHITECTURES[type]!.parse(source);
  const examples = Object.values(ARCHITECTURES).map(({ examples }) => examples);
  unsupported(source.owner, `${unknownArchitecture(type)} (${examples.join(', ')})`);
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
