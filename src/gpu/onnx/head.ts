import type { Runtime } from '../runtimes/runtime.ts';
import type { Feeds } from '../runtimes/session.ts';
import type { Graph, Value } from './graph.ts';
import { barePrediction, type Prediction } from '../transformer.ts';
import { pickLikeliest, readSummary, summarize } from './summary.ts';

/** One way from logits to predictions. */
export interface Head {
  /** Takes the id that each row of logits asks about. */
  bind(
    askedIds: number[],
    wantsDistribution: boolean,
  ): {
    feeds: Feeds;
    into?: Feeds;
    fetch: string[];
    read(fetched: Record<string, Float32Array>): Prediction[] | Promise<Prediction[]>;
  };
}

/** The runtime's own operators. */
export function graphHead(graph: Graph, logits: Value, vocabSize: number, { Tensor }: Runtime): Head {
  const asked = graph.input('askedIds', 'int32', ['asked', 1]);
  const logp = graph.output(graph.op('LogSoftmax', [logits], { axis: 1 }));
  const summary = graph.output(summarize(graph, logp, asked));
  return {
    bind: (askedIds, wantsDistribution) => ({
      feeds: { [asked]: new Tensor('int32', askedIds, [askedIds.length, 1]) },
      fetch: wantsDistribution ? [summary, logp] : [summary],
      read: (fetched) =>
        askedIds.map((_, row) => ({
          ...readSummary(fetched[summary]!, row),
          distribution: fetched[logp]?.subarray(row * vocabSize, (row + 1) * vocabSize),
        })),
    }),
  };
}

export function bareGraphHead(graph: Graph, logits: Value): Head {
  const ids = graph.output(pickLikeliest(graph, logits));
  return {
    bind: (askedIds) => ({
      feeds: {},
      fetch: [ids],
      read: (fetched) => askedIds.map((_, row) => barePrediction(fetched[ids]![row]!)),
    }),
  };
}
