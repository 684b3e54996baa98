import type { BertConfig } from '../../models/bert-checkpoint.ts';
import type { Value } from '../onnx/graph.ts';
import type { WeightedGraph } from '../onnx/weighted-graph.ts';

export interface BertPorts {
  /** The sums of word, position and segment embeddings: [tokens, hidden]. */
  embeddings: Value;
  /** [1, hidden]. */
  pooled: Value;
  /** [1, labels], where the model classifies. */
  logits?: Value;
}

/** One text per run, so there is no padding to leak into a mean. */
export function buildBert(graph: WeightedGraph, config: BertConfig): BertPorts {
  const { hiddenSize, heads } = config;
  const headSize = hiddenSize / heads;
  const dense = (x: Value, name: string): Value =>
    graph.op('Add', [graph.linear(x, name), graph.vector(`${name}.bias`)]);
  const norm = (x: Value, name: string): Value =>
    graph.op('LayerNormalization', [x, graph.vector(name), graph.vector(`${name}.bias`)], {
      epsilon: { float: config.normEpsilon },
    });
  const byHead = (x: Value, perm: number[]): Value =>
    graph.op('Transpose', [graph.reshape(x, 0, heads, headSize)], { perm });
  const scale = graph.floats([1], Float32Array.of(headSize ** -0.5));

  const embeddings = graph.input('embeddings', 'float32', ['tokens', hiddenSize]);
  let x = norm(embeddings, 'norm');
  for (let layer = 0; layer < config.layers; layer++) {
    const queries = byHead(graph.op('Mul', [dense(x, `${layer}.query`), scale]), [1, 0, 2]);
    const scores = graph.op('MatMul', [queries, byHead(dense(x, `${layer}.key`), [1, 2, 0])]);
    const mixed = graph.op('MatMul', [
      graph.op('Softmax', [scores]),
      byHead(dense(x, `${layer}.value`), [1, 0, 2]),
    ]);
    const attended = graph.reshape(graph.op('Transpose', [mixed], { perm: [1, 0, 2] }), 0, hiddenSize);
    x = norm(graph.op('Add', [x, dense(attended, `${layer}.out`)]), `${layer}.attentionNorm`);
    const update = dense(graph.op('Gelu', [dense(x, `${layer}.up`)]), `${layer}.down`);
    x = norm(graph.op('Add', [x, update]), `${layer}.mlpNorm`);
  }

  const first = graph.op('Slice', [x, graph.integers(0), graph.integers(1)]);
  const pooled = graph.output(
    config.pooling === 'cls' ? first : graph.op('ReduceMean', [x, graph.integers(0)]),
  );
  if (config.labels.length === 0) return { embeddings, pooled };
  return {
    embeddings,
    pooled,
    logits: graph.output(dense(graph.op('Tanh', [dense(first, 'pooler')]), 'classifier')),
  };
}
