import type { Graph, Value } from './graph.ts';
import { type Prediction, TOP_TOKENS } from '../transformer.ts';

const WIDTH = 2 * TOP_TOKENS + 2;
/** ONNX's code for f32. */
const FLOAT = 1;

/** Reduces log-probabilities of [rows, vocabulary] to a few numbers a row. */
export function summarize(graph: Graph, logp: Value, askedIds: Value): Value {
  const [topLogp, topIds] = graph.opWithOutputs('TopK', [logp, graph.integers(TOP_TOKENS)], [true, true], {
    axis: 1,
  });
  const negativeEntropy = graph.op('ReduceSum', [
    graph.op('Mul', [graph.op('Exp', [logp]), logp]),
    graph.integers(1),
  ]);
  const asked = graph.op('GatherElements', [logp, askedIds], { axis: 1 });
  return graph.op('Concat', [topLogp, graph.op('Cast', [topIds], { to: FLOAT }), negativeEntropy, asked], {
    axis: 1,
  });
}

/** Only the likeliest id of each row of logits. */
export function pickLikeliest(graph: Graph, logits: Value): Value {
  return graph.op('Cast', [graph.op('ArgMax', [logits], { axis: 1 })], { to: FLOAT });
}

export function readSummary(summary: Float32Array, row: number): Prediction {
  const at = (index: number): number => summary[row * WIDTH + index]!;
  return {
    top: Array.from({ length: TOP_TOKENS }, (_, rank) => ({ id: at(TOP_TOKENS + rank), logp: at(rank) })),
    entropy: Math.max(0, -at(2 * TOP_TOKENS)),
    logp: at(2 * TOP_TOKENS + 1),
  };
}
