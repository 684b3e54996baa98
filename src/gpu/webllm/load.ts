import type { AppConfig, MLCEngineConfig } from '@mlc-ai/web-llm';
import { z } from 'zod';
import type { Engine } from '../../core/engine.ts';
import { messageOf, UserError } from '../../core/errors.ts';
import type { ModelInfo } from '../../core/model-info.ts';
import type { Watch } from '../../core/progress.ts';
import type { Repository } from '../../io/repository.ts';
import { buildChat } from '../../models/chat-template.ts';
import { readChatFiles } from '../../models/chat-files.ts';
import { missingFile, readJsonFile, unsupported } from '../../models/files.ts';
import type { Needs } from '../../models/needs.ts';
import { prebuiltOf, withoutFloat16 } from '../../models/model-id.ts';
import type { AdapterFacts } from '../runtimes/adapter.ts';
import { createEngine } from '../schedule/engine.ts';
import { LogitTap, type WebLlm, webLlmTransformer } from './transformer.ts';

/** What we use of "@mlc-ai/web-llm". */
export interface WebLlmLibrary {
  MLCEngine: new (config: MLCEngineConfig) => WebLlm;
  prebuiltAppConfig: AppConfig;
  hasModelInCache(modelId: string): Promise<boolean>;
}

const CONFIG_FILE = 'mlc-chat-config.json';
/** A 4-bit code and a 16-bit scale for each block of 32. */
const BITS_PER_WEIGHT = 4.5;
const ID_BUDGET = 8 << 20;

const configSchema = z.object({
  model_type: z.string(),
  vocab_size: z.int().positive(),
  context_window_size: z.int().positive(),
  model_config: z.object({ num_hidden_layers: z.int().positive(), hidden_size: z.int().positive() }),
  conv_template: z.object({ stop_token_ids: z.array(z.int()).default([]) }),
});

function recordOf({ prebuiltAppConfig }: WebLlmLibrary, name: string): AppConfig['model_list'][number] {
  const record = prebuiltAppConfig.model_list.find(({ model_id }) => model_id === prebuiltOf(name)?.modelId);
  return record ?? unsupported(name, 'it is not among the models that this version of WebLLM has compiled');
}

function weightBytes({ files }: Repository): number {
  return [...files].reduce((sum, [path, size]) => sum + (path.startsWith('params_shard') ? size : 0), 0);
}

/** Most f16 builds do not declare that they need the feature, and would fail only after their download. */
function checkAdapter(name: string, adapter: AdapterFacts | undefined): asserts adapter {
  if (!adapter)
    throw new UserError('backend-unavailable', 'WebLLM needs WebGPU, which this browser does not offer.');
  if (!adapter.float16 && withoutFloat16(name) !== name) {
    throw new UserError(
      'backend-unavailable',
      `This GPU has no 16-bit floats. Choose ${withoutFloat16(name)}.`,
    );
  }
}

export async function webLlmNeeds(
  library: WebLlmLibrary,
  repository: Repository,
  adapter?: AdapterFacts,
): Promise<Needs> {
  const { model_id, vram_required_MB = 0 } = recordOf(library, repository.name);
  checkAdapter(repository.name, adapter);
  const bytes = weightBytes(repository);
  // We read the tokenizer, and WebLLM fetches it again for itself.
  const download = (await library.hasModelInCache(model_id))
    ? 0
    : bytes + 2 * (repository.files.get('tokenizer.json') ?? 0);
  return {
    download,
    storage: download,
    prepared: Math.max(bytes, vram_required_MB * 1e6),
    parameters: (8 * bytes) / BITS_PER_WEIGHT,
  };
}

/** `repository` gives the tokenizer and the chat template. WebLLM fetches and stores the weights itself. */
export async function loadWebLlm(
  library: WebLlmLibrary,
  repository: Repository,
  adapter: AdapterFacts | undefined,
  watch: Watch = {},
): Promise<Engine> {
  const { name, revision } = repository;
  const record = recordOf(library, name);
  checkAdapter(name, adapter);
  const config =
    (await readJsonFile(repository, CONFIG_FILE, configSchema, watch)) ??
    missingFile(repository, CONFIG_FILE);
  const chat = buildChat(
    name,
    await readChatFiles(repository, { endIds: config.conv_template.stop_token_ids }, watch),
  );

  const tap = new LogitTap();
  const total = weightBytes(repository);
  const webLlm = new library.MLCEngine({
    // A processor must be registered where the engine runs. One passed from the page would be ignored.
    logitProcessorRegistry: new Map([[record.model_id, tap]]),
    initProgressCallback: ({ progress }) =>
      watch.onProgress?.({ label: 'Loading with WebLLM', unit: 'bytes', done: progress * total, total }),
  });
  // Unloading aborts a reload, which then returns without an error.
  const stop = (): void => void webLlm.unload();
  watch.signal?.throwIfAborted();
  watch.signal?.addEventListener('abort', stop);
  try {
    await webLlm.reload(record.model_id);
  } catch (error) {
    throw new UserError('backend-unavailable', `WebLLM could not load ${name}: ${messageOf(error)}`);
  } finally {
    watch.signal?.removeEventListener('abort', stop);
  }
  watch.signal?.throwIfAborted();

  const info: ModelInfo = {
    name,
    revision,
    architecture: config.model_type,
    layers: config.model_config.num_hidden_layers,
    hiddenSize: config.model_config.hidden_size,
    vocabSize: config.vocab_size,
    contextLength: record.overrides?.context_window_size ?? config.context_window_size,
    parameters: Math.round((8 * total) / BITS_PER_WEIGHT),
    weights: prebuiltOf(name)!.weights,
    backend: 'webgpu',
    device: `WebLLM on ${adapter.name}`,
  };
  const { generate, score } = createEngine(info, chat, webLlmTransformer(webLlm, tap), ID_BUDGET);
  return {
    info,
    chat,
    can: new Set(['entropy']),
    generate,
    score,
    notes: ['Our link to WebLLM has not yet been run with real weights. Check its results.'],
  };
}
