import { z } from 'zod';
import type { Chat } from '../core/chat.ts';
import type { ModelInfo } from '../core/model-info.ts';
import type { Watch } from '../core/progress.ts';
import { parseTuning, TUNING_FILE } from '../core/tuning.ts';
import type { Repository } from '../io/repository.ts';
import { isAdapter } from './adapter.ts';
import { buildChat, type ChatFiles } from './chat-template.ts';
import type { ModelFiles } from './description.ts';
import { ggufFiles } from './gguf/checkpoint.ts';
import { ggufPaths } from './gguf/choose.ts';
import { missingFile, readJsonFile, readTextFile } from './json-file.ts';
import { parseLlamaConfig, unsupported } from './llama-config.ts';
import { findSafetensors, hasSafetensors } from './tensors.ts';
import { tokenizerSchema } from './tokenizer.ts';

export interface Checkpoint extends ModelFiles {
  origin: Pick<ModelInfo, 'name' | 'revision' | 'file'>;
  /** Downloads no safetensors. */
  openChat(watch?: Watch): Promise<Chat>;
}

const SMALL_FILES = [
  'tokenizer.json',
  'tokenizer_config.json',
  'chat_template.jinja',
  'generation_config.json',
  TUNING_FILE,
];

const endsSchema = z
  .object({
    eos_token_id: z
      .union([z.int(), z.array(z.int())])
      .nullish()
      .catch(null),
  })
  .loose();
const tokenText = z.union([
  z.string(),
  z.object({ content: z.string() }).transform(({ content }) => content),
]);
const namedTemplates = z
  .array(z.object({ name: z.string(), template: z.string() }))
  .transform((templates) => templates.find(({ name }) => name === 'default')?.template);
const tokenizerConfigSchema = z.object({
  chat_template: z.union([z.string(), namedTemplates]).nullish(),
  bos_token: tokenText.nullish(),
  eos_token: tokenText.nullish(),
});

/** `endIds` are those that the model's own configuration lists. */
export async function readChatFiles(
  repository: Repository,
  endIds: number[],
  watch?: Watch,
): Promise<ChatFiles> {
  const settings = await readJsonFile(repository, 'tokenizer_config.json', tokenizerConfigSchema, watch);
  const generation = await readJsonFile(repository, 'generation_config.json', endsSchema, watch);
  const tokenizer = await readJsonFile(repository, 'tokenizer.json', tokenizerSchema, watch);
  return {
    tokenizer: tokenizer ?? missingFile(repository, 'tokenizer.json'),
    template:
      (await readTextFile(repository, 'chat_template.jinja', watch)) ?? settings?.chat_template ?? undefined,
    bosToken: settings?.bos_token ?? undefined,
    eosToken: settings?.eos_token ?? undefined,
    endIds: endIds.concat(generation?.eos_token_id ?? []),
  };
}

async function transformersFiles(repository: Repository, watch?: Watch): Promise<ModelFiles> {
  const { name } = repository;
  const json = await readJsonFile(repository, 'config.json', endsSchema, watch);
  if (!json && isAdapter(repository))
    unsupported(name, 'it is an adapter, so give it as one, beside its base model');
  if (!json) missingFile(repository, 'config.json');
  const config = parseLlamaConfig(name, `config.json of ${name}`, json);
  return {
    config,
    smallPaths: SMALL_FILES.filter((path) => repository.files.has(path)),
    weights: await findSafetensors(repository, watch),
    async describe(watch) {
      const chat = await readChatFiles(repository, [json.eos_token_id ?? []].flat(), watch);
      return { config, chat, tuning: parseTuning(name, await readTextFile(repository, TUNING_FILE, watch)) };
    },
  };
}

/** A Llama model as transformers saves it, or as GGUF. */
export async function openCheckpoint(repository: Repository, watch?: Watch): Promise<Checkpoint> {
  const gguf = hasSafetensors(repository) ? [] : ggufPaths(repository);
  const files = gguf.length > 0 ? ggufFiles(repository, gguf) : await transformersFiles(repository, watch);
  const { name, revision, file = null } = repository;
  return {
    ...files,
    origin: { name, revision, ...(gguf.length > 0 && { file }) },
    openChat: async (watch) => buildChat(repository.name, (await files.describe(watch)).chat),
  };
}
