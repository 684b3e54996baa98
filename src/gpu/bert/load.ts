import type { Encoder } from '../../core/encoder.ts';
import type { Watch } from '../../core/progress.ts';
import { openBertCheckpoint } from '../../models/bert-checkpoint.ts';
import { type EngineChoice, runtimeFor } from '../choice.ts';
import { missingBytes, prepare, type WeightChoice } from '../weights/prepare.ts';
import { openBert } from './bert.ts';
import { bertWeights } from './weights.ts';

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
  const { runtime, notes } = await runtimeFor(choice, 'bert', watch);
  const prepared = await prepare(
    choice,
    checkpoint.weights,
    (tensors) => bertWeights(config, weights, tensors),
    watch,
  );
  const bert = await openBert(config, prepared, runtime, watch);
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
