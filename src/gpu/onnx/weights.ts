import { UserError } from '../../core/errors.ts';
import type { Weights } from '../../core/model-info.ts';
import type { Description } from '../../models/description.ts';
import type { LlamaConfig } from '../../models/llama-config.ts';
import type { Matrix, Tensors } from '../../models/tensors.ts';
import type { Wanted } from '../weights/layout.ts';
import { branchOf } from '../weights/low-rank.ts';

/** The matrices that the Llama graph uses, in groups that are read separately. */
export function llamaWeights(
  { config, quantization }: Pick<Description, 'config' | 'quantization'>,
  asked: Weights,
  tensors: Tensors,
): Wanted[][] {
  const weights = quantization && asked !== 'f32' ? 'kept' : asked;
  const { hiddenSize, mlpSize, heads, kvHeads, headSize, vocabSize } = config;
  if (tensors.has(`model.layers.${config.layers}.input_layernorm.weight`)) {
    throw new UserError(
      'damaged-file',
      `The weights have more than the ${config.layers} layers that are configured.`,
    );
  }
  const norms: Wanted[] = [
    { name: 'norm', sources: [tensors.get('model.norm.weight', hiddenSize)], weights: 'f32' },
  ];
  const products: Wanted[] = [];
  for (let layer = 0; layer < config.layers; layer++) {
    const get = (name: string, ...shape: [number] | [number, number]): Matrix =>
      tensors.get(`model.layers.${layer}.${name}.weight`, ...shape);
    const norm = (name: string, source: string): void =>
      void norms.push({ name: `${layer}.${name}`, sources: [get(source, hiddenSize)], weights: 'f32' });
    const product = (name: string, ...sources: Matrix[]): void =>
      void products.push({ name: `${layer}.${name}`, sources, weights });

    norm('attentionNorm', 'input_layernorm');
    product(
      'qkv',
      get('self_attn.q_proj', heads * headSize, hiddenSize),
      get('self_attn.k_proj', kvHeads * headSize, hiddenSize),
      get('self_attn.v_proj', kvHeads * headSize, hiddenSize),
    );
    product('out', get('self_attn.o_proj', hiddenSize, heads * headSize));
    norm('mlpNorm', 'post_attention_layernorm');
    product('gateUp', get('mlp.gate_proj', mlpSize, hiddenSize), get('mlp.up_proj', mlpSize, hiddenSize));
    product('down', get('mlp.down_proj', hiddenSize, mlpSize));
  }

  // The head keeps 8 bits in a 4-bit model: its errors go straight into the surprisal.
  const headWeights = weights === 'q4' ? 'q8' : weights;
  const embedding = [tensors.get('model.embed_tokens.weight', vocabSize, hiddenSize)];
  const head = config.tiedHead ? embedding : [tensors.get('lm_head.weight', vocabSize, hiddenSize)];
  products.push({ name: 'head', sources: head, weights: headWeights });
  const table: Wanted[] = config.tiedHead ? [] : [{ name: 'embedding', sources: embedding, weights }];
  return [norms, products, products.flatMap(branchOf), table];
}

export function embeddingName({ tiedHead }: LlamaConfig): string {
  return tiedHead ? 'head' : 'embedding';
}
