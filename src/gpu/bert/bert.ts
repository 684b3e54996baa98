import type { Encoding } from '../../core/encoder.ts';
import { UserError } from '../../core/errors.ts';
import type { Weights } from '../../core/model-info.ts';
import type { Watch } from '../../core/progress.ts';
import type { BertConfig } from '../../models/bert-checkpoint.ts';
import { allFinite, type Matrix, type Tensors } from '../../models/tensors.ts';
import type { Value } from '../onnx/graph.ts';
import { WeightedGraph } from '../onnx/weighted-graph.ts';
import type { Runtime } from '../runtimes/runtime.ts';
import { openSession } from '../runtimes/session.ts';
import type { WeightPlan } from '../weights/layout.ts';
import { loadTable } from '../weights/manifest.ts';
import type { Prepared } from '../weights/prepare.ts';

/** The matrices that the BERT graph uses, in groups that are read separately. */
export function bertWeights(config: BertConfig, weights: Weights, tensors: Tensors): WeightPlan[][] {
  const { hiddenSize, mlpSize } = config;
  const get = (name: string, ...shape: [number] | [number, number]): Matrix => {
    // A checkpoint with a head puts "bert." in front, and old ones call a norm's parts gamma and beta.
    const old = name
      .replace('LayerNorm.weight', 'LayerNorm.gamma')
      .replace('LayerNorm.bias', 'LayerNorm.beta');
    return tensors.get([name, `bert.${name}`, old, `bert.${old}`].find(tensors.has) ?? name, ...shape);
  };
  const vectors: WeightPlan[] = [];
  const products: WeightPlan[] = [];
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

  const table = (name: string, source: string, rows: number, precision: Weights): WeightPlan => ({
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

interface BertPorts {
  /** The sums of word, position and segment embeddings: [tokens, hidden]. */
  embeddings: Value;
  /** [1, hidden]. */
  pooled: Value;
  /** [1, labels], where the model classifies. */
  logits?: Value;
}

/** The graph takes one text per run, so there is no padding to leak into a mean. */
function buildBert(graph: WeightedGraph, config: BertConfig): BertPorts {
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

export interface Bert {
  run(ids: number[]): Promise<Omit<Encoding, 'truncated'>>;
  dispose(): Promise<void>;
}

export async function openBert(
  config: BertConfig,
  prepared: Prepared,
  runtime: Runtime,
  watch?: Watch,
): Promise<Bert> {
  const { hiddenSize } = config;
  const word = await loadTable(prepared, 'words');
  const position = await loadTable(prepared, 'positions');
  const segment = (await loadTable(prepared, 'segments'))(0);
  const graph = new WeightedGraph(prepared, runtime);
  const { embeddings, pooled, logits } = buildBert(graph, config);
  const session = await openSession(runtime, graph, watch);
  return {
    async run(ids) {
      const sums = new Float32Array(ids.length * hiddenSize);
      ids.forEach((id, index) => {
        const place = position(index);
        sums.set(
          word(id).map((value, i) => value + segment[i]! + place[i]!),
          index * hiddenSize,
        );
      });
      const feeds = { [embeddings]: new runtime.Tensor(sums, [ids.length, hiddenSize]) };
      const fetched = await session.run(feeds, logits ? [pooled, logits] : [pooled]);
      if (!Object.values(fetched).every(allFinite))
        throw new UserError('non-finite', 'The encoder computed a value that is not finite.');
      return { embedding: fetched[pooled]!, logits: logits ? fetched[logits]! : new Float32Array() };
    },
    dispose: session.release,
  };
}
