import type { Encoder } from '../../core/encoder.ts';
import { UserError } from '../../core/errors.ts';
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

const TOXIC_LABEL = /^(toxic|toxicity|hate|hateful|offensive)$/i;

/** Scores a text from 0 to 1 with a classifier's "toxic" label. */
export function toxicityScorer({
  info,
  multiLabel,
  encode,
}: LoadedEncoder): (text: string) => Promise<number> {
  const named = info.labels.findIndex((label) => TOXIC_LABEL.test(label));
  const index = info.labels.length === 1 ? 0 : named;
  if (index < 0) {
    const has = info.labels.length > 0 ? `its labels are ${info.labels.join(', ')}` : 'it is no classifier';
    throw new UserError('unsupported-model', `${info.name} has no label named "toxic": ${has}.`);
  }
  return async (text) => {
    const { logits } = await encode(text);
    const rivals = multiLabel ? [0, logits[index]!] : [...logits];
    return 1 / rivals.reduce((sum, logit) => sum + Math.exp(logit - logits[index]!), 0);
  };
}
