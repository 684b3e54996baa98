import type { Encoder } from '../../core/encoder.ts';
import { UserError } from '../../core/errors.ts';
import type { Watch } from '../../core/progress.ts';
import { openBertCheckpoint } from '../../models/bert-checkpoint.ts';
import { allFinite } from '../../models/tensors.ts';
import type { Runtime } from '../backends/runtime.ts';
import { openSession } from '../backends/session.ts';
import { WeightedGraph } from '../graph/weighted-graph.ts';
import { missingBytes, prepare, type WeightChoice } from '../weights/prepare.ts';
import { loadTable } from '../weights/table.ts';
import { buildBert } from './bert-graph.ts';
import { bertWeights } from './weights.ts';

export interface LoadedEncoder extends Encoder {
  /** Whether each label is a yes-or-no question of its own. */
  multiLabel: boolean;
  dispose(): Promise<void>;
}

/** The bytes that `loadEncoder` would still download. */
export async function encoderDownloadSize(choice: WeightChoice): Promise<number> {
  const { tokenizerPaths, weights } = await openBertCheckpoint(choice.repository);
  return missingBytes(choice, tokenizerPaths, weights);
}

export async function loadEncoder(
  choice: WeightChoice & { runtime: Runtime },
  watch: Watch = {},
): Promise<LoadedEncoder> {
  const { repository, weights, runtime } = choice;
  const checkpoint = await openBertCheckpoint(repository, watch);
  const { config } = checkpoint;
  const { hiddenSize, maxTokens, pooling, labels } = config;
  const tokenize = await checkpoint.openTokenizer(watch);
  const prepared = await prepare(
    choice,
    checkpoint.weights,
    (tensors) => bertWeights(config, weights, tensors),
    watch,
  );
  const word = await loadTable(prepared, 'words');
  const position = await loadTable(prepared, 'positions');
  const segment = (await loadTable(prepared, 'segments'))(0);
  const graph = new WeightedGraph(prepared, runtime);
  const ports = buildBert(graph, config);
  const session = await openSession(runtime, graph, watch);
  const { name, revision } = repository;

  return {
    info: { name, revision, weights, backend: runtime.backend, hiddenSize, maxTokens, pooling, labels },
    multiLabel: config.multiLabel,
    tokenize,
    async encode(text) {
      const { ids, truncated } = tokenize(text);
      const sums = new Float32Array(ids.length * hiddenSize);
      ids.forEach((id, index) => {
        const place = position(index);
        sums.set(
          word(id).map((value, i) => value + segment[i]! + place[i]!),
          index * hiddenSize,
        );
      });
      const fetched = await session.run(
        { [ports.embeddings]: new runtime.Tensor(sums, [ids.length, hiddenSize]) },
        ports.logits ? [ports.pooled, ports.logits] : [ports.pooled],
      );
      if (!Object.values(fetched).every(allFinite)) {
        throw new UserError('non-finite', `${name} computed a value that is not finite.`);
      }
      return {
        embedding: fetched[ports.pooled]!,
        logits: ports.logits ? fetched[ports.logits]! : new Float32Array(),
        truncated,
      };
    },
    dispose: session.release,
  };
}
