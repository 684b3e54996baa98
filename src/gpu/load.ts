import type { ModelInfo } from '../core/model-info.ts';
import type { Watch } from '../core/progress.ts';
import { adapterNotes, withAdapter } from '../models/adapt.ts';
import { ADAPTER_WEIGHTS, openAdapter } from '../models/adapter.ts';
import { parameterCount, shapeOf } from '../models/architectures/table.ts';
import { chatPaths } from '../models/chat-files.ts';
import { buildChat } from '../models/chat-template.ts';
import { openCheckpoint } from '../models/checkpoint.ts';
import type { Description, ModelFiles } from '../models/files.ts';
import { checkWasmHolds, type KnownSize, type Needs, sizesOf } from '../models/needs.ts';
import type { Tensors } from '../models/tensors.ts';
import { type EngineChoice, openWithFallbacks } from './check/check.ts';
import { openTransformer } from './open-transformer.ts';
import { fastestRuntime } from './runtimes/fastest.ts';
import type { Runtime } from './runtimes/runtime.ts';
import { createEngine, type LoadedEngine } from './schedule/engine.ts';
import { decoderWeights } from './weights/decoder.ts';
import type { WeightPlan } from './weights/layout.ts';
import { missingBytes, openPrepared, prepare, type WeightChoice } from './weights/prepare.ts';
import { findDescription, saveDescription } from './weights/saved-description.ts';

export type { EngineChoice, LoadedEngine };

function knownSize({ config, weights: { paths } }: ModelFiles, { repository }: WeightChoice): KnownSize {
  if (config) return { parameters: parameterCount(config) };
  return { file: paths[0]!, bytes: paths.reduce((sum, path) => sum + repository.files.get(path)!, 0) };
}

/** What `loadEngine` would take. Refuses an unsupported model, where a config.json tells. */
export async function modelNeeds(choice: WeightChoice): Promise<Needs> {
  const { repository, adapter } = choice;
  const checkpoint = await openCheckpoint(repository);
  const { smallPaths, weights } = checkpoint;
  const adapterBytes = adapter?.files.has(ADAPTER_WEIGHTS)
    ? await adapter.missingBytes([ADAPTER_WEIGHTS, ...chatPaths(adapter)])
    : 0;
  const download = (await missingBytes(choice, smallPaths, weights)) + adapterBytes;
  const sizes = sizesOf(knownSize(checkpoint, choice), choice.weights);
  return { ...sizes, download, storage: download + ((await openPrepared(choice)) ? 0 : sizes.prepared) };
}

function precisionOf({ quantization }: Description, { weights }: WeightChoice): string {
  if (!quantization) return weights;
  return weights === 'f32' ? `${quantization} as f32` : quantization;
}

/** A budget is meant for weights of up to this size. A batch of a larger model needs more, to have as many rows. */
const BUDGETED_WEIGHT_BYTES = 0.6e9;

function cacheBudgetOf({ simd, cacheBudget, memory = 0 }: Runtime, parameters: number): number {
  const scaled = (cacheBudget * sizesOf({ parameters }, 'q8').prepared) / BUDGETED_WEIGHT_BYTES;
  return simd ? Math.max(cacheBudget, Math.min(scaled, memory / 4)) : cacheBudget;
}

export async function loadEngine(
  choice: EngineChoice,
  watch: Watch = {},
  open = openTransformer,
): Promise<LoadedEngine> {
  const { repository, weights } = choice;
  const checkpoint = await openCheckpoint(repository, watch);
  async function checkHeldBy({ simd, memory }: Runtime): Promise<void> {
    if (simd && !(await openPrepared(choice)))
      checkWasmHolds(repository.name, knownSize(checkpoint, choice), weights, memory);
  }
  // With a note, wasm is a fallback, and the refusal below tells of both.
  if (!choice.runtime.note) await checkHeldBy(choice.runtime);
  const adapter = choice.adapter && (await openAdapter(choice.adapter, watch));
  const files = adapter ? withAdapter(checkpoint, adapter) : checkpoint;

  const { description, shouldSave, note } = await findDescription(choice, files, adapter, watch);
  const { config, tuning } = description;
  // The chat comes first, so that a model without one is refused before its weights download.
  const chat = buildChat(repository.name, description.chat);
  if (shouldSave) await saveDescription(choice, description);

  const plan = (tensors: Tensors): WeightPlan[][] => decoderWeights(description, weights, tensors);
  const {
    model: transformer,
    runtime,
    notes,
  } = await openWithFallbacks(
    { ...choice, runtime: await fastestRuntime(description, choice, watch) },
    config.headSize > 64 ? 'llama128' : 'llama64',
    async (runtime) => {
      // A GPU that fails the device check falls back to wasm.
      await checkHeldBy(runtime);
      return open(config, await prepare(choice, files.weights, plan, watch), runtime, watch);
    },
    watch,
  );
  if (watch.signal?.aborted) {
    await transformer.dispose();
    throw watch.signal.reason;
  }
  const info: ModelInfo = {
    ...checkpoint.origin,
    ...shapeOf(config),
    weights: precisionOf(description, choice),
    backend: runtime.backend,
    device: runtime.device,
    ...(adapter && { adapter: adapter.revision, adapterName: adapter.name }),
    ...(chat.thinking && { thinking: chat.thinking.mode }),
    ...(choice.defaults && { defaults: choice.defaults }),
    ...(tuning && { protocol: tuning.protocol }),
  };
  if (note) notes.push(note);
  if (adapter) notes.push(...adapterNotes(adapter, repository.name));
  return { ...createEngine(info, chat, transformer, cacheBudgetOf(runtime, info.parameters)), tuning, notes };
}
