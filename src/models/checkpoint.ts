import type { Chat } from '../core/chat.ts';
import type { ModelInfo } from '../core/model-info.ts';
import type { Watch } from '../core/progress.ts';
import { parseTuning, TUNING_FILE } from '../core/tuning.ts';
import type { Repository } from '../io/repository.ts';
import { isAdapter } from './adapter.ts';
import { parseConfig } from './architectures/table.ts';
import { chatPaths, endsSchema, readChatFiles } from './chat-files.ts';
import { buildChat } from './chat-template.ts';
import { missingFile, type ModelFiles, readJsonFile, readTextFile, unsupported } from './files.ts';
import { ggufFiles } from './gguf/checkpoint.ts';
import { ggufPaths } from './gguf/choose.ts';
import { findSafetensors, hasSafetensors } from './tensors.ts';

export interface Checkpoint extends ModelFiles {
  origin: Pick<ModelInfo, 'name' | 'revision' | 'file'>;
  /** The tokenizer and chat template, without downloading any safetensors. */
  openChat(watch?: Watch): Promise<Chat>;
}

async function transformersFiles(repository: Repository, watch?: Watch): Promise<ModelFiles> {
  const { name } = repository;
  const json = await readJsonFile(repository, 'config.json', endsSchema, watch);
  if (!json && isAdapter(repository))
    unsupported(name, 'it is an adapter, so give it as one, beside its base model');
  if (!json) missingFile(repository, 'config.json');
  const config = parseConfig({ owner: name, what: `config.json of ${name}`, json });
  return {
    config,
    smallPaths: [...chatPaths(repository), TUNING_FILE].filter((path) => repository.files.has(path)),
    weights: await findSafetensors(repository, watch),
    async describe(watch) {
      const chat = await readChatFiles(repository, { endIds: [json.eos_token_id ?? []].flat() }, watch);
      return { config, chat, tuning: parseTuning(name, await readTextFile(repository, TUNING_FILE, watch)) };
    },
  };
}

/** A language model as transformers saves it, or as GGUF. */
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
