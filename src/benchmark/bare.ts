/** The baseline for the cost of measuring and steering: a model that only picks the likeliest token, with every figure 0. */
import { UserError } from '../core/errors.ts';
import type { Watch } from '../core/progress.ts';
import { type EngineChoice, type LoadedEngine, loadEngine } from '../gpu/load.ts';
import type { Graph, Value } from '../gpu/onnx/graph.ts';
import { FLOAT, type Head as GraphHead } from '../gpu/onnx/head.ts';
import { openOnnxTransformer } from '../gpu/onnx/transformer.ts';
import { Head, largestOfSpan, LOGITS_PER_SPAN } from '../gpu/simd/head.ts';
import { int, ints } from '../gpu/simd/instructions.ts';
import { kernel } from '../gpu/simd/kernel.ts';
import { openSimdTransformer } from '../gpu/simd/transformer.ts';
import type { OpenTransformer } from '../gpu/open-transformer.ts';
import type { Prediction } from '../gpu/transformer.ts';

const predictionOf = (id: number): Prediction => ({ top: [{ id, logp: 0 }], entropy: 0, logp: 0 });

function argmaxGraphHead(graph: Graph, logits: Value): GraphHead {
  const ids = graph.output(graph.op('Cast', [graph.op('ArgMax', [logits], { axis: 1 })], { to: FLOAT }));
  return {
    bind: (targetIds) => ({
      feeds: {},
      fetch: [ids],
      read: (fetched) => targetIds.map((_, row) => predictionOf(fetched[ids]![row]!)),
    }),
  };
}

class ArgmaxSimdHead extends Head {
  /** Writes only the largest logit of each span. */
  static override kernel = kernel(['logits', 'out'], (body, span, { logits, out }) => {
    const largest = largestOfSpan(body, body.int(int.add(logits, int.mul(span, 4 * LOGITS_PER_SPAN))));
    body.do(int.store(int.add(out, int.mul(span, 16)), ints.first(largest)));
  });

  override predict(row: number): Prediction {
    const { logits, sums } = this.reduce(row, ArgmaxSimdHead.kernel);
    let best = 0;
    for (let span = 1; 4 * span < sums.length; span++) if (sums[4 * span]! > sums[4 * best]!) best = span;
    return predictionOf(logits.indexOf(sums[4 * best]!, best * LOGITS_PER_SPAN));
  }
}

const openBare: OpenTransformer = async (config, prepared, runtime, watch) => {
  const transformer = await (runtime.simd
    ? openSimdTransformer(config, prepared, runtime.simd, watch, ArgmaxSimdHead)
    : openOnnxTransformer(config, prepared, runtime, watch, { hooks: false, buildHead: argmaxGraphHead }));
  return {
    ...transformer,
    async forward(pass) {
      if (pass.wantsDistribution || pass.wantsHidden || pass.tokens.some(({ steer }) => steer))
        throw new UserError('bad-input', 'A model that was loaded bare only decodes greedily.');
      return transformer.forward(pass);
    },
  };
};

export async function loadBareEngine(choice: EngineChoice, watch?: Watch): Promise<LoadedEngine> {
  return { ...(await loadEngine(choice, watch, openBare)), can: new Set() };
}
