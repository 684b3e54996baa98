import { z } from 'zod';
import { UserError } from '../core/errors.ts';
import type { Watch } from '../core/progress.ts';
import { parseTuning, type Tuning, TUNING_FILE } from '../core/tuning.ts';
import type { Repository } from '../io/repository.ts';
import { openSafetensors, type StoredTensor } from '../io/safetensors.ts';
import { readChatFiles } from './chat-files.ts';
import type { ChatFiles } from './chat-template.ts';
import { missingFile, readJsonFile, readTextFile, unsupported } from './files.ts';

const CONFIG_FILE = 'adapter_config.json';
export const ADAPTER_WEIGHTS = 'adapter_model.safetensors';

/** What an adapter does to one tensor of the base model. */
export interface Change {
  /** Stands in for the base's tensor. */
  whole?: StoredTensor;
  /** `scale` × b · a is added; for an embedding, its transpose. */
  a?: StoredTensor;
  b?: StoredTensor;
  scale: number;
}

/** A PEFT LoRA adapter. */
export interface Adapter {
  name: string;
  revision: string;
  /** The model that it says it was trained on. */
  baseName?: string;
  tuning?: Tuning;
  /** The base's chat, with any template and tokenizer files that the adapter was saved with in their place. */
  readChat(base: ChatFiles, watch?: Watch): Promise<ChatFiles>;
  /** By the name of the base's tensor. */
  openChanges(watch?: Watch): Promise<ReadonlyMap<string, Change>>;
}

const configSchema = z
  .object({
    peft_type: z.string(),
    base_model_name_or_path: z.string().nullish(),
    lora_alpha: z.number().default(8),
    alpha_pattern: z.record(z.string().max(200), z.number()).nullish(),
    use_rslora: z.boolean().nullish(),
  })
  .loose();
type AdapterConfig = z.infer<typeof configSchema>;

/** Settings under which the adapter is more than a sum of products on the unchanged base. */
const REFUSED = {
  use_dora: 'DoRA',
  use_qalora: 'QA-LoRA',
  use_bdlora: 'BD-LoRA',
  lora_bias: 'a LoRA bias',
  fan_in_fan_out: 'transposed weights',
  layer_replication: 'replicated layers',
  alora_invocation_tokens: 'activated LoRA',
  arrow_config: 'Arrow routing',
  target_parameters: 'targeted parameters',
  trainable_token_indices: 'trainable tokens',
  ensure_weight_tying: 'tied adapters',
};

function checkSupported(name: string, config: AdapterConfig): void {
  const refuse = (what: string): never =>
    unsupported(
      name,
      `it uses ${what}. Merge it with PEFT's merge_and_unload, and load the result as a model`,
    );
  if (config.peft_type.toUpperCase() !== 'LORA') refuse(`${config.peft_type}, not LoRA`);
  for (const [key, what] of Object.entries(REFUSED)) if (config[key]) refuse(`${what} (${key})`);
  if ((config.bias ?? 'none') !== 'none') refuse('trained biases (bias)');
  const start = String(config.init_lora_weights);
  if (/^(pissa|olora|corda|loftq|lora_ga)/i.test(start))
    refuse(`${start}, which changes the base model's weights`);
}

function alphaOf(name: string, config: AdapterConfig, module: string): number {
  const matches = (pattern: string): boolean => {
    try {
      return new RegExp(`^(.*\\.)?(${pattern})$`).test(module);
    } catch {
      return unsupported(name, `its alpha_pattern "${pattern}" can't be read as a regular expression`);
    }
  };
  return (
    Object.entries(config.alpha_pattern ?? {}).find(([pattern]) => matches(pattern))?.[1] ?? config.lora_alpha
  );
}

const TENSOR_NAME =
  /^base_model\.model\.(.+?)(?:\.base_layer|\.modules_to_save)?\.(?:lora_(?:embedding_)?([AB])(?:\.weight)?|weight)$/;

function changesOf(
  name: string,
  config: AdapterConfig,
  tensors: ReadonlyMap<string, StoredTensor>,
): Map<string, Change> {
  const changes = new Map<string, Change>();
  for (const [key, tensor] of tensors) {
    const [, module, factor] =
      TENSOR_NAME.exec(key) ?? unsupported(name, `its tensor ${key} is no part of a LoRA adapter`);
    const change = changes.get(`${module}.weight`) ?? { scale: 0 };
    changes.set(`${module}.weight`, change);
    change[factor === 'A' ? 'a' : factor === 'B' ? 'b' : 'whole'] = tensor;
    // The tensors' own rank is what a rank pattern led to.
    const rank = tensor.shape[0] ?? 0;
    if (factor === 'A')
      change.scale = alphaOf(name, config, module!) / (config.use_rslora ? Math.sqrt(rank) : rank);
  }
  const halved = [...changes].find(([, { a, b }]) => !a !== !b);
  if (halved)
    throw new UserError('damaged-file', `${name} has only one of the two factors for ${halved[0]}.`);
  if (changes.size === 0) throw new UserError('damaged-file', `${name} holds no tensors.`);
  return changes;
}

export function isAdapter({ files }: Pick<Repository, 'files'>): boolean {
  return files.has(CONFIG_FILE);
}

export async function openAdapter(repository: Repository, watch?: Watch): Promise<Adapter> {
  const { name, revision } = repository;
  const config =
    (await readJsonFile(repository, CONFIG_FILE, configSchema, watch)) ??
    missingFile(repository, CONFIG_FILE);
  checkSupported(name, config);
  if (!repository.files.has(ADAPTER_WEIGHTS)) missingFile(repository, ADAPTER_WEIGHTS);
  const tuning = parseTuning(name, await readTextFile(repository, TUNING_FILE, watch));
  return {
    name,
    revision,
    // Of a base in a folder, the config has the path, and the tuning only the name.
    baseName: config.base_model_name_or_path || tuning?.base?.name,
    tuning,
    readChat: (base, watch) => readChatFiles(repository, base, watch),
    async openChanges(watch) {
      const [source] = await repository.open([ADAPTER_WEIGHTS], watch);
      return changesOf(name, config, (await openSafetensors(source!)).tensors);
    },
  };
}
