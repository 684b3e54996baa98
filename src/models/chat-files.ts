/** Reads a tokenizer and a chat template from the files that transformers saves. */
import { z } from 'zod';
import type { Watch } from '../core/progress.ts';
import { isRecord } from '../core/values.ts';
import type { Repository } from '../io/repository.ts';
import type { ChatFiles } from './chat-template.ts';
import { missingFile, readJsonFile, readTextFile } from './files.ts';
import { addsLeadingSpace, type TokenizerJson, tokenizerSchema, withSpecials } from './tokenizer.ts';

/** What is always read. special_tokens_map.json is read only beside a tokenizer_config.json that needs it. */
export function chatPaths({ files }: Repository): string[] {
  return ['tokenizer.json', 'tokenizer_config.json', 'chat_template.jinja', 'generation_config.json'].filter(
    (path) => files.has(path),
  );
}

export const endsSchema = z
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
const specialTokensSchema = z.object({
  bos_token: tokenText.nullish(),
  eos_token: tokenText.nullish(),
  additional_special_tokens: z.array(tokenText).nullish().catch(null),
  extra_special_tokens: z.array(tokenText).nullish().catch(null),
});
const namedTemplates = z
  .array(z.object({ name: z.string(), template: z.string() }))
  .transform((templates) => templates.find(({ name }) => name === 'default')?.template);
const settingsSchema = specialTokensSchema.extend({
  chat_template: z.union([z.string(), namedTemplates]).nullish(),
  added_tokens_decoder: z.unknown().optional(),
  tokenizer_class: z.unknown().optional(),
  legacy: z.unknown().optional(),
  add_prefix_space: z.unknown().optional(),
});
type TokenizerSettings = z.infer<typeof settingsSchema>;

/** As in transformers, the map overrules a config from before `added_tokens_decoder`. It also fills gaps. */
async function withTokenMap(
  repository: Repository,
  settings: TokenizerSettings,
  watch?: Watch,
): Promise<TokenizerSettings> {
  const isOlder = !settings.added_tokens_decoder;
  if (!isOlder && settings.bos_token !== undefined && settings.eos_token !== undefined) return settings;
  const map = await readJsonFile(repository, 'special_tokens_map.json', specialTokensSchema, watch);
  return isOlder ? { ...settings, ...map } : { ...map, ...settings };
}

/** transformers' LlamaTokenizer takes from its settings, not from tokenizer.json, where a "▁" is added. */
function asLlamaTokenizer(json: TokenizerJson, settings: TokenizerSettings): TokenizerJson {
  if (!/^LlamaTokenizer(Fast)?$/.test(String(settings.tokenizer_class)) || !addsLeadingSpace(json))
    return json;
  const prepend_scheme = settings.add_prefix_space === false ? 'never' : settings.legacy ? 'always' : 'first';
  return {
    ...json,
    normalizer: null,
    pre_tokenizer: { type: 'Metaspace', replacement: '▁', prepend_scheme },
  };
}

/** A token that the settings name is special, also where tokenizer.json has it only in its vocabulary. */
function withNamedSpecials(json: TokenizerJson, names: readonly string[]): TokenizerJson {
  const vocab = isRecord(json.model) && isRecord(json.model.vocab) ? json.model.vocab : {};
  const plain = [...new Set(names)].flatMap((content) => {
    const id = vocab[content];
    const isAdded = json.added_tokens.some((token) => token.content === content);
    return typeof id === 'number' && !isAdded ? [{ id, content, special: true }] : [];
  });
  return withSpecials({ ...json, added_tokens: [...json.added_tokens, ...plain] }, ({ content }) =>
    names.includes(content),
  );
}

/** `base` gives what these files leave out: for an adapter its model's chat, and for a model its config's end tokens. */
export async function readChatFiles(
  repository: Repository,
  base: Partial<ChatFiles>,
  watch?: Watch,
): Promise<ChatFiles> {
  const stated = await readJsonFile(repository, 'tokenizer_config.json', settingsSchema, watch);
  const settings = await withTokenMap(repository, stated ?? {}, watch);
  const generation = await readJsonFile(repository, 'generation_config.json', endsSchema, watch);
  const tokenizer =
    (await readJsonFile(repository, 'tokenizer.json', tokenizerSchema, watch)) ??
    base.tokenizer ??
    missingFile(repository, 'tokenizer.json');
  const { bos_token, eos_token, additional_special_tokens, extra_special_tokens } = settings;
  const names = [bos_token, eos_token, additional_special_tokens, extra_special_tokens].flatMap(
    (name) => name || [],
  );
  return {
    tokenizer: withNamedSpecials(asLlamaTokenizer(tokenizer, settings), names),
    template:
      (await readTextFile(repository, 'chat_template.jinja', watch)) ||
      settings.chat_template ||
      base.template,
    bosToken: bos_token ?? base.bosToken,
    eosToken: eos_token ?? base.eosToken,
    endIds: [...new Set([base.endIds ?? [], generation?.eos_token_id ?? []].flat())],
  };
}
