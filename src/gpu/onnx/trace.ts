/** Traces a family's block into an ONNX graph, with the runtime's fused operators where the block has their pattern. */
import { range } from 'd3-array';
import type { Ops } from '../../models/architectures/architecture.ts';
import type { ModelConfig } from '../../models/architectures/config.ts';
import { architectureOf } from '../../models/architectures/table.ts';
import type { Attention } from './attention.ts';
import type { Value } from './graph.ts';
import type { WeightedGraph } from './weighted-graph.ts';

/** The graph's inputs and outputs, besides those of its attention and head. */
export interface Ports {
  /** [tokens, hidden]. */
  embeddings: Value;
  /** For each layer, what to add to its output: [tokens, hidden], or one row for all. */
  steering: Value[];
  /** The indices of the tokens that reach the head. */
  predicted: Value;
  /** Each layer's output, before any norm. */
  hidden: Value[];
  /** [predicted, vocabulary]. */
  logits: Value;
}

/** A result whose operator is written only once its value is needed, so that its consumer can fuse it instead. */
interface Lazy {
  value?: Value;
  write?(): Value;
  sumOf?: [Lazy, Lazy];
  normOf?: { x: Lazy; weight: string };
  productOf?: { x: Lazy; weight: string };
}

const valueOf = (x: Lazy): Value => (x.value ??= x.write!());

/** The terms of a sum that is still unwritten. Whoever takes them must give the sum its value. */
const termsOf = ({ value, sumOf }: Lazy): [Value, Value] | undefined =>
  value === undefined && sumOf ? [valueOf(sumOf[0]), valueOf(sumOf[1])] : undefined;

/** Without `hooks` the graph has no steering inputs and no hidden outputs. */
export function traceGraph(
  graph: WeightedGraph,
  config: ModelConfig,
  attention: Attention,
  hooks: boolean,
): Ports {
  const { hiddenSize, mlpSize, heads, kvHeads, headSize, normEpsilon } = config;
  const epsilon = { float: normEpsilon };
  const embeddings = graph.input('embeddings', 'float32', ['tokens', hiddenSize]);
  const predicted = graph.input('predicted', 'int32', ['predictions']);
  const steering: Value[] = [];

  const plainNorm = (x: Value, weight: string): Value =>
    graph.op('SimplifiedLayerNormalization', [x, graph.vector(weight)], { epsilon, axis: -1 });

  /** One operator serves a norm and the residual sum before it. */
  function rmsNorm(x: Lazy, weight: string): Value {
    const terms = termsOf(x);
    if (!terms) return plainNorm(valueOf(x), weight);
    const [normed, , , sum] = graph.opWithOutputs(
      'com.microsoft.SkipSimplifiedLayerNormalization',
      [...terms, graph.vector(weight)],
      [true, false, false, true],
      { epsilon },
    );
    x.value = sum;
    return normed;
  }

  /** On WebGPU one operator serves a residual sum, its norm, the product and the gate. */
  function fusedSwiglu({ productOf }: Lazy): Value | undefined {
    const norm = productOf?.x.normOf;
    const terms = norm && termsOf(norm.x);
    const fused = terms && graph.fusedGate(...terms, norm.weight, normEpsilon, productOf.weight);
    if (!fused) return undefined;
    norm.x.value = fused[1];
    return fused[0];
  }

  function plainSwiglu(gateUp: Value): Value {
    const [gate, up] = graph.split(gateUp, 1, [mlpSize, mlpSize]);
    return graph.op('Mul', [graph.op('com.microsoft.QuickGelu', [gate], { alpha: { float: 1 } }), up]);
  }

  function opsOf(layer: number): Ops<Lazy> {
    const own = (weight: string): string => `${layer}.${weight}`;
    return {
      linear: (x, weight) => ({
        productOf: { x, weight: own(weight) },
        write: () => graph.linear(valueOf(x), own(weight)),
      }),
      addBias: (x, bias) => ({ value: graph.op('Add', [valueOf(x), graph.vector(own(bias))]) }),
      rmsNorm: (x, weight) => ({ normOf: { x, weight: own(weight) }, write: () => rmsNorm(x, own(weight)) }),
      qkNorm(qkv, queryWeight, keyWeight) {
        const [q, k, v] = graph.split(graph.reshape(valueOf(qkv), 0, -1, headSize), 1, [
          heads,
          kvHeads,
          kvHeads,
        ]);
        const normed = [plainNorm(q, own(queryWeight)), plainNorm(k, own(keyWeight)), v];
        return { value: graph.reshape(graph.op('Concat', normed, { axis: 1 }), 0, -1) };
      },
      attention: (qkv, { rope }) => ({ value: attention.attend(valueOf(qkv), layer, rope) }),
      swiglu: (gateUp) => ({ value: fusedSwiglu(gateUp) ?? plainSwiglu(valueOf(gateUp)) }),
      add: (x, update) => ({
        sumOf: [x, update],
        write: () => graph.op('Add', [valueOf(x), valueOf(update)]),
      }),
      steer(update) {
        if (!hooks) return update;
        steering[layer] = graph.input(`steer.${layer}`, 'float32', [`steered.${layer}`, hiddenSize]);
        return { value: graph.op('Add', [valueOf(update), steering[layer]]) };
      },
    };
  }

  let x: Lazy = { value: embeddings };
  const outputs = range(config.layers).map(
    (layer) => (x = architectureOf(config).block(opsOf(layer), config, x, layer)),
  );
  const normed = rmsNorm(x, 'norm');
  attention.finish?.();
  const logits = graph.linear(graph.op('Gather', [normed, predicted], { axis: 0 }), 'head');
  const hidden = hooks ? outputs.map((output) => graph.output(valueOf(output))) : [];
  return { embeddings, steering, predicted, hidden, logits };
}
