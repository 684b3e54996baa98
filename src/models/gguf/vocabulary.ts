import { z } from 'zod';
import { validate } from '../../core/validate.ts';
import type { GgufValue } from '../../io/gguf.ts';
import type { ChatFiles } from '../chat-template.ts';
import { unsupported } from '../files.ts';
import { readByteLevel, writeByteLevel } from './byte-level.ts';
import { readSentencePiece, writeSentencePiece } from './sentencepiece.ts';

const TOKEN_TYPE = { normal: 1, unknown: 2, control: 3, userDefined: 4, unused: 5, byte: 6 };
/** SentencePiece spells in these whatever it has no token for. */
const BYTE_TOKEN = /^<0x[0-9A-F]{2}>$/;

/** llama.cpp ends a turn at these, whatever the file lists. */
const END_TEXTS = ['<|eot_id|>', '<|eom_id|>', '<|end_of_text|>', '<|endoftext|>', '<|im_end|>'];
/** Our own key, since the format has room for three end tokens only. */
const END_IDS_KEY = 'thinktwice.end_token_ids';

const id = z.int().nonnegative().optional();
const metadataSchema = z.object({
  'tokenizer.ggml.tokens': z.array(z.string()),
  'tokenizer.ggml.token_type': z.array(z.int()),
  'tokenizer.ggml.bos_token_id': id,
  'tokenizer.ggml.eos_token_id': id,
  'tokenizer.ggml.eot_token_id': id,
  'tokenizer.ggml.eom_token_id': id,
  'tokenizer.chat_template': z.string().optional(),
  [END_IDS_KEY]: z.array(z.int()).default([]),
});

const mergesSchema = z.object({ 'tokenizer.ggml.merges': z.array(z.string()) });

export function readVocabulary(
  owner: string,
  metadata: Record<string, unknown>,
): ChatFiles & { size: number } {
  const [model, pre] = [metadata['tokenizer.ggml.model'], String(metadata['tokenizer.ggml.pre'])];
  if (model !== 'gpt2' && model !== 'llama')
    unsupported(
      owner,
      `its tokenizer is "${String(model)}", not byte-level BPE or SentencePiece. Use its safetensors checkpoint`,
    );
  const what = `The tokenizer of ${owner}`;
  const file = validate(metadataSchema, metadata, what, 'damaged-file');
  const tokens = file['tokenizer.ggml.tokens'];
  const merges = (): string[] =>
    validate(mergesSchema, metadata, what, 'damaged-file')['tokenizer.ggml.merges'];
  const pipeline =
    model === 'llama'
      ? readSentencePiece(what, metadata, tokens)
      : readByteLevel(owner, pre, tokens, merges());
  const added_tokens = file['tokenizer.ggml.token_type']
    .slice(0, tokens.length)
    .map((type, id) =>
      type === TOKEN_TYPE.unknown || END_TEXTS.includes(tokens[id]!) ? TOKEN_TYPE.control : type,
    )
    .flatMap((type, id) =>
      type === TOKEN_TYPE.control || type === TOKEN_TYPE.userDefined
        ? [{ id, content: tokens[id]!, special: type === TOKEN_TYPE.control, normalized: false }]
        : [],
    );
  const listedEnds = (['eos', 'eot', 'eom'] as const).flatMap(
    (kind) => file[`tokenizer.ggml.${kind}_token_id`] ?? [],
  );
  const namedEnds = added_tokens.filter(({ content }) => END_TEXTS.includes(content)).map(({ id }) => id);
  return {
    size: tokens.length,
    tokenizer: { added_tokens, ...pipeline },
    template: file['tokenizer.chat_template'],
    bosToken: tokens[file['tokenizer.ggml.bos_token_id'] ?? -1],
    eosToken: tokens[file['tokenizer.ggml.eos_token_id'] ?? -1],
    endIds: [...listedEnds, ...namedEnds, ...file[END_IDS_KEY]],
  };
}

const bpeSchema = z.object({
  vocab: z.custom<Record<string, number>>((vocab) => typeof vocab === 'object' && !Array.isArray(vocab)),
  merges: z.array(z.union([z.string(), z.array(z.string()).transform((pair) => pair.join(' '))])),
  byte_fallback: z.boolean().optional(),
});

export function writeVocabulary(owner: string, chat: ChatFiles, size: number): Record<string, GgufValue> {
  const refuse = (): never =>
    unsupported(
      owner,
      'only the tokenizers of Llama, Mistral, Qwen, SmolLM and GPT-2 can be written as GGUF',
    );
  const { vocab, merges, byte_fallback } = bpeSchema.safeParse(chat.tokenizer.model).data ?? refuse();

  const tokens = Array.from({ length: size }, (_, id) => `[PAD${id}]`);
  const types = new Int32Array(size).fill(TOKEN_TYPE.unused);
  for (const [token, id] of Object.entries(vocab))
    [tokens[id], types[id]] = [
      token,
      byte_fallback && BYTE_TOKEN.test(token) ? TOKEN_TYPE.byte : TOKEN_TYPE.normal,
    ];
  for (const { id, content, special } of chat.tokenizer.added_tokens) {
    [tokens[id], types[id]] = [content, special ? TOKEN_TYPE.control : TOKEN_TYPE.userDefined];
  }
  const idOf = (kind: string, token = ''): object =>
    tokens.includes(token) ? { [`tokenizer.ggml.${kind}_token_id`]: tokens.indexOf(token) } : {};
  return {
    ...(writeByteLevel(chat.tokenizer) ?? writeSentencePiece(chat.tokenizer, tokens, merges) ?? refuse()),
    'tokenizer.ggml.tokens': tokens,
    'tokenizer.ggml.token_type': types,
    'tokenizer.ggml.merges': merges,
    ...idOf('bos', chat.bosToken),
    ...idOf('eos', chat.eosToken),
    'tokenizer.ggml.add_bos_token': chat.template?.includes('bos_token') ?? false,
    ...(chat.template && { 'tokenizer.chat_template': chat.template }),
    ...(chat.endIds.length > 0 && { [END_IDS_KEY]: Int32Array.from(chat.endIds) }),
  };
}
