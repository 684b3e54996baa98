import type { ModelInfo } from '../core/model-info.ts';
import type { Watch } from '../core/progress.ts';
import { openCheckpoint } from '../models/checkpoint.ts';
import { parameterCount } from '../models/llama-config.ts';
import type { Runtime } from './backends/runtime.ts';
import { openLlama } from './llama/llama.ts';
import { llamaWeights } from './llama/weights.ts';
import { createEngine, type LoadedEngine } from './schedule/engine.ts';
import { missingBytes, prepare, type WeightChoice } from './weights/prepare.ts';

export type { LoadedEngine };

export interface EngineChoice extends WeightChoice {
  runtime: Runtime;
}

/** The bytes that `loadEngine` would still download. Refuses an unsupported model, from its config.json. */
export async function downloadSize(choice: WeightChoice): Promise<number> {
  const { chatPaths, weights } = await openCheckpoint(choice.repository);
  return missingBytes(choice, chatPaths, weights);
}

export async function loadEngine(choice: EngineChoice, watch: Watch = {}): Promise<LoadedEngine> {
  const { repository, weights, runtime } = choice;
  const checkpoint = await openCheckpoint(repository, watch);
  const { config } = checkpoint;
  // The chat comes first, so that a model without one is refused before its weights download.
  const chat = await checkpoint.openChat(watch);
  const prepared = await prepare(
    choice,
    checkpoint.weights,
    (tensors) => llamaWeights(config, weights, tensors),
    watch,
  );
  const transformer = await openLlama(config, prepared, runtime, watch);
  if (watch.signal?.aborted) {
    await transformer.dispose();
    throw watch.signal.reason;
  }
  const info: ModelInfo = {
    name: repository.name,
    revision: repository.revision,
    architecture: 'llama',
    layers: config.layers,
    hiddenSize: config.hiddenSize,
    vocabSize: config.vocabSize,
    contextLength: config.contextLength,
    parameters: parameterCount(config),
    weights,
    backend: runtime.backend,
    device: transformer.device,
  };
  return createEngine(info, chat, transformer, runtime.cacheBudget);
}
