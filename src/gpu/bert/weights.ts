import type { Weights } from '../../core/model-info.ts';
import type { BertConfig } from '../../models/bert-checkpoint.ts';
import type { Matrix, Tensors } from '../../models/tensors.ts';
import type { Wanted } from '../weights/layout.ts';

/** The matrices that the BERT graph uses, in groups that are read separately. */
export function bertWeights(config: BertConfig, weights: Weights, tensors: Tensors): Wanted[][] {
  const { hiddenSize, mlpSize } = config;
  const get = (name: string, ...shape: [number] | [number, number]): Matrix => {
    // A checkpoint with a head puts "bert." in front, and old ones call a norm's parts gamma and beta.
    const old = name
      .replace('LayerNorm.weight', 'LayerNorm.gamma')
      .replace('LayerNorm.bias', 'LayerNorm.beta');
    return tensors.get([name, `bert.${name}`, old, `bert.${old}`].find(tensors.has) ?? name, ...shape);
  };
  const vectors: Wanted[] = [];
  const products: Wanted[] = [];
  const vector = (name: string, source: string, size: number): void =>
    void vectors.push({ name, sources: [get(source, size)], weights: 'f32' });
  const norm = (name: string, source: string): void => {
    vector(name, `${source}.LayerNorm.weight`, hiddenSize);
    vector(`${name}.bias`, `${source}.LayerNorm.bias`, hiddenSize);
  };
  const dense = (name: string, source: string, rows: number, columns: number, precision = weights): void => {
    products.push({ name, sources: [get(`${source}.weight`, rows, columns)], weights: precision });
    vector(`${name}.bias`, `${source}.bias`, rows);
  };

  norm('norm', 'embeddings');
  for (let layer = 0; layer < config.layers; layer++) {
    const block = `encoder.layer.${layer}`;
    for (const role of ['query', 'key', 'value'])
      dense(`${layer}.${role}`, `${block}.attention.self.${role}`, hiddenSize, hiddenSize);
    dense(`${layer}.out`, `${block}.attention.output.dense`, hiddenSize, hiddenSize);
    norm(`${layer}.attentionNorm`, `${block}.attention.output`);
    dense(`${layer}.up`, `${block}.intermediate.dense`, mlpSize, hiddenSize);
    dense(`${layer}.down`, `${block}.output.dense`, hiddenSize, mlpSize);
    norm(`${layer}.mlpNorm`, `${block}.output`);
  }
  if (config.labels.length > 0) {
    dense('pooler', 'pooler.dense', hiddenSize, hiddenSize, 'f32');
    dense('classifier', 'classifier', config.labels.length, hiddenSize, 'f32');
  }

  const table = (name: string, source: string, rows: number, precision: Weights): Wanted => ({
    name,
    sources: [get(`embeddings.${source}_embeddings.weight`, rows, hiddenSize)],
    weights: precision,
  });
  const tables = [
    table('words', 'word', config.vocabSize, weights),
    table('positions', 'position', config.positions, 'f32'),
    table('segments', 'token_type', config.segments, 'f32'),
  ];
  return [vectors, products, tables];
}
