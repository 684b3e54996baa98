import { z } from 'zod';
import type { Chat } from '../core/chat.ts';
import type { Watch } from '../core/progress.ts';
import type { Repository } from '../io/repository.ts';
import { buildChat } from './chat-template.ts';
import { missingFile, readJsonFile, readTextFile } from './json-file.ts';
import { type LlamaConfig, parseLlamaConfig, unsupported } from './llama-config.ts';
import { findSafetensors, type WeightFiles } from './tensors.ts';
import { textTokenizer, tokenizerSchema } from './tokenizer.ts';

/** A Llama model whose configuration is known to be supported. Its large files may not be here yet. */
export interface Checkpoint {
  config: LlamaConfig;
  weights: WeightFiles;
  /** The files that `openChat` reads. */
  chatPaths: readonly string[];
  openChat(watch?: Watch): Promise<Chat>;
}

const CHAT_FILES = [
  'tokenizer.json',
  'tokenizer_config.json',
  'chat_template.jinja',
  'generation_config.json',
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

export async function openCheckpoint(repository: Repository, watch?: Watch): Promise<Checkpoint> {
  const { name } = repository;
  const json =
    (await readJsonFile(repository, 'config.json', endsSchema, watch)) ??
    missingFile(repository, 'config.json');
  const config = parseLlamaConfig(name, json);

  async function openChat(watch?: Watch): Promise<Chat> {
    const settings = await readJsonFile(repository, 'tokenizer_config.json', tokenizerConfigSchema, watch);
    const template =
      (await readTextFile(repository, 'chat_template.jinja', watch)) ?? settings?.chat_template;
    if (!template) unsupported(name, 'it has no chat template. Choose an instruction-tuned model');
    const generation = await readJsonFile(repository, 'generation_config.json', endsSchema, watch);
    const tokenizer = await readJsonFile(repository, 'tokenizer.json', tokenizerSchema, watch);
    return buildChat({
      owner: name,
      tokenizer: textTokenizer(name, tokenizer ?? missingFile(repository, 'tokenizer.json')),
      template,
      bosToken: settings?.bos_token ?? undefined,
      eosToken: settings?.eos_token ?? undefined,
      endIds: [json.eos_token_id ?? [], generation?.eos_token_id ?? []].flat(),
    });
  }

  return {
    config,
    weights: await findSafetensors(repository, watch),
    chatPaths: CHAT_FILES.filter((path) => repository.files.has(path)),
    openChat,
  };
}
