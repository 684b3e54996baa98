import type { LlamaConfig } from '../../models/llama-config.ts';
import type { Value } from './graph.ts';
import type { WeightedGraph } from './weighted-graph.ts';
import type { Attention } from './attention.ts';

/** The graph's inputs and outputs, besides those of its attention and head. A bare graph has none by layer. */
export interface LlamaPorts {
  /** [tokens, hidden]. */
  embeddings: Value;
  /** For each layer, what to add to its output: [tokens, hidden], or one row for all. */
  steering: Value[];
  /** Which tokens reach the head. */
  askers: Value;
  /** Each layer's output, before any norm. */
  hidden: Value[];
  /** [askers, vocabulary]. */
  logits: Value;
}

export function buildLlama(
  graph: WeightedGraph,
  config: LlamaConfig,
  attention: Attention,
  bare: boolean,
): LlamaPorts {
  const { layers, hiddenSize, mlpSize } = config;
  const epsilon = { float: config.normEpsilon };
  const embeddings = graph.input('embeddings', 'float32', ['tokens', hiddenSize]);
  const askers = graph.input('askers', 'int32', ['asked']);
  const steering: Value[] = [];
  const hidden: Value[] = [];

  let residual = embeddings;
  /** Adds to the residual stream, and gives the new stream's RMS norm. */
  const addAndNorm = (update: Value, norm: string): Value => {
    const [normed, , , sum] = graph.opWithOutputs(
      'com.microsoft.SkipSimplifiedLayerNormalization',
      [residual, update, graph.vector(norm)],
      [true, false, false, true],
      { epsilon },
    );
    residual = sum;
    return normed;
  };

  /** Adds to the residual stream, and gives the MLP's inner values. */
  const addAndGate = (update: Value, layer: number): Value => {
    const [norm, gateUp] = [`${layer}.mlpNorm`, `${layer}.gateUp`];
    const fused = graph.fusedGate(residual, update, norm, config.normEpsilon, gateUp);
    if (fused) {
      residual = fused[1];
      return fused[0];
    }
    const [gate, up] = graph.split(graph.linear(addAndNorm(update, norm), gateUp), 1, [mlpSize, mlpSize]);
    return graph.op('Mul', [graph.op('com.microsoft.QuickGelu', [gate], { alpha: { float: 1 } }), up]);
  };

  let x = graph.op('SimplifiedLayerNormalization', [residual, graph.vector('0.attentionNorm')], {
    epsilon,
    axis: -1,
  });
  for (let layer = 0; layer < layers; layer++) {
    const attended = attention.attend(graph.linear(x, `${layer}.qkv`), layer);
    const inner = addAndGate(graph.linear(attended, `${layer}.out`), layer);
    const update = graph.linear(inner, `${layer}.down`);

    const nextNorm = layer + 1 < layers ? `${layer + 1}.attentionNorm` : 'norm';
    if (bare) {
      x = addAndNorm(update, nextNorm);
      continue;
    }
    const steer = graph.input(`steer.${layer}`, 'float32', [`steered.${layer}`, hiddenSize]);
    x = addAndNorm(graph.op('Add', [update, steer]), nextNorm);
    steering.push(steer);
    hidden.push(graph.output(residual));
  }
  attention.finish?.();

  const logits = graph.linear(graph.op('Gather', [x, askers], { axis: 0 }), 'head');
  return { embeddings, steering, askers, hidden, logits };
}
