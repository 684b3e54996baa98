import type { Encoder } from '../../core/encoder.ts';
import type { Watch } from '../../core/progress.ts';
import { openBertCheckpoint } from '../../models/bert-checkpoint.ts';
import { type EngineChoice, openWithFallbacks } from '../check/check.ts';
import type { Runtime } from '../runtimes/runtime.ts';
import { missingBytes, prepare, type Prepared, type WeightChoice } from '../weights/prepare.ts';
import { type Bert, bertWeights, openBert } from './bert.ts';

export interface LoadedEncoder extends Encoder {
  /** Whether each label is a yes-or-no question of its own. */
  multiLabel: boolean;
  /** What the user should be told about this set-up. */
  notes?: string[];
  dispose(): Promise<void>;
}

/** The bytes that `loadEncoder` would still download. */
export async function encoderDownloadSize(choice: WeightChoice): Promise<number> {
  const { tokenizerPaths, weights } = await openBertCheckpoint(choice.repository);
  return missingBytes(choice, tokenizerPaths, weights);
}

export async function loadEncoder(choice: EngineChoice, watch: Watch = {}): Promise<LoadedEncoder> {
  const { repository, weights } = choice;
  const checkpoint = await openBertCheckpoint(repository, watch);
  const { config } = checkpoint;
  const { hiddenSize, maxTokens, pooling, labels, multiLabel } = config;
  const tokenize = await checkpoint.openTokenizer(watch);
  const prepared = (): Promise<Prepared> =>
    prepare(choice, checkpoint.weights, (tensors) => bertWeights(config, weights, tensors), watch);
  const open = async (runtime: Runtime): Promise<Bert> => openBert(config, await prepared(), runtime, watch);
  const { model: bert, runtime, notes } = await openWithFallbacks(choice, 'bert', open, watch);
  const { name, revision } = repository;
  return {
    info: { name, revision, weights, backend: runtime.backend, hiddenSize, maxTokens, pooling, labels },
    multiLabel,
    notes,
    tokenize,
    async encode(text) {
      const { ids, truncated } = tokenize(text);
      return { ...(await bert.run(ids)), truncated };
    },
    dispose: bert.dispose,
  };
}
