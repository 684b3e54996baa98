import type { Encoding } from '../../core/encoder.ts';
import { UserError } from '../../core/errors.ts';
import type { Watch } from '../../core/progress.ts';
import type { BertConfig } from '../../models/bert-checkpoint.ts';
import { allFinite } from '../../models/tensors.ts';
import type { Runtime } from '../runtimes/runtime.ts';
import { openSession } from '../runtimes/session.ts';
import { WeightedGraph } from '../onnx/weighted-graph.ts';
import type { Prepared } from '../weights/prepare.ts';
import { loadTable } from '../weights/table.ts';
import { buildBert } from './bert-graph.ts';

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
