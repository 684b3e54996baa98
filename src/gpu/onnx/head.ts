import type { Runtime } from '../runtimes/runtime.ts';
import type { Feeds } from '../runtimes/session.ts';
import { type Prediction, TOP_TOKENS } from '../transformer.ts';
import type { Graph, Value } from './graph.ts';

/** A summary holds the top log-probabilities, their ids, the negative entropy and the target's log-probability. */
const WIDTH = 2 * TOP_TOKENS + 2;
/** ONNX's code for f32. */
export const FLOAT = 1;

/** One way from logits to predictions. */
export interface Head {
  /** Takes the target of each row of logits. */
  bind(
    targetIds: number[],
    wantsDistribution: boolean,
  ): {
    feeds: Feeds;
    into?: Feeds;
    fetch: string[];
    read(fetched: Record<string, Float32Array>): Prediction[] | Promise<Prediction[]>;
  };
}

/** A head of the runtime's own operators. */
export function graphHead(graph: Graph, logits: Value, vocabSize: number, { Tensor }: Runtime): Head {
  const targets = graph.input('targetIds', 'int32', ['predictions', 1]);
  const logp = graph.output(graph.op('LogSoftmax', [logits], { axis: 1 }));
  const summary = graph.output(summarize(graph, logp, targets));
  return {
    bind: (targetIds, wantsDistribution) => ({
      feeds: { [targets]: new Tensor('int32', targetIds, [targetIds.length, 1]) },
      fetch: wantsDistribution ? [summary, logp] : [summary],
      read: (fetched) =>
        targetIds.map((_, row) => ({
          ...readSummary(fetched[summary]!, row),
          distribution: fetched[logp]?.subarray(row * vocabSize, (row + 1) * vocabSize),
        })),
    }),
  };
}

/** Reduces log-probabilities of [rows, vocabulary] to a few numbers a row. */
function summarize(graph: Graph, logp: Value, targetIds: Value): Value {
  const [topLogp, topIds] = graph.opWithOutputs('TopK', [logp, graph.integers(TOP_TOKENS)], [true, true], {
    axis: 1,
  });
  const negativeEntropy = graph.op('ReduceSum', [
    graph.op('Mul', [graph.op('Exp', [logp]), logp]),
    graph.integers(1),
  ]);
  const targets = graph.op('GatherElements', [logp, targetIds], { axis: 1 });
  return graph.op('Concat', [topLogp, graph.op('Cast', [topIds], { to: FLOAT }), negativeEntropy, targets], {
    axis: 1,
  });
}

function readSummary(summary: Float32Array, row: number): Prediction {
  const at = (index: number): number => summary[row * WIDTH + index]!;
  return {
    top: Array.from({ length: TOP_TOKENS }, (_, rank) => ({ id: at(TOP_TOKENS + rank), logp: at(rank) })),
    entropy: Math.max(0, -at(2 * TOP_TOKENS)),
    logp: at(2 * TOP_TOKENS + 1),
  };
}
