import { z } from 'zod';
import { validate } from '../../core/validate.ts';
import type { GgufValue } from '../../io/gguf.ts';
import type { ChatFiles } from '../chat-template.ts';
import { unsupported } from '../files.ts';

const TOKEN_TYPE = { normal: 1, control: 3, userDefined: 4, unused: 5 };

/** llama.cpp ends a turn at these, whatever the file lists. */
const END_TEXTS = ['<|eot_id|>', '<|eom_id|>', '<|end_of_text|>', '<|im_end|>'];
/** Our own key, since the format has room for three end tokens only. */
const END_IDS_KEY = 'thinktwice.end_token_ids';

const LLAMA3_WORDS = String.raw`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`;
const bytes = (use_regex: boolean): object => ({ type: 'ByteLevel', add_prefix_space: false, use_regex });

/** How text is cut into words, which a file only names. */
const PRE_TOKENIZERS = new Map<string, object[]>([
  ['gpt-2', [bytes(true)]],
  ['smollm', [{ type: 'Digits', individual_digits: true }, bytes(true)]],
  [
    'llama-bpe',
    [{ type: 'Split', pattern: { Regex: LLAMA3_WORDS }, behavior: 'Isolated', invert: false }, bytes(false)],
  ],
]);

const id = z.int().nonnegative().optional();
const metadataSchema = z.object({
  'tokenizer.ggml.tokens': z.array(z.string()),
  'tokenizer.ggml.token_type': z.array(z.int()),
  'tokenizer.ggml.merges': z.array(z.string()),
  'tokenizer.ggml.bos_token_id': id,
  'tokenizer.ggml.eos_token_id': id,
  'tokenizer.ggml.eot_token_id': id,
  'tokenizer.ggml.eom_token_id': id,
  'tokenizer.chat_template': z.string().optional(),
  [END_IDS_KEY]: z.array(z.int()).default([]),
});

export function readVocabulary(
  owner: string,
  metadata: Record<string, unknown>,
): ChatFiles & { size: number } {
  const [model, pre] = [metadata['tokenizer.ggml.model'], String(metadata['tokenizer.ggml.pre'])];
  if (model !== 'gpt2')
    unsupported(
      owner,
      `its tokenizer is "${String(model)}", not byte-level BPE. Use its safetensors checkpoint`,
    );
  const isLlama3 = ['llama-bpe', 'llama3', 'llama-v3'].includes(pre);
  const pretokenizers = PRE_TOKENIZERS.get(isLlama3 ? 'llama-bpe' : pre);
  if (!pretokenizers)
    unsupported(owner, `its pre-tokenizer is "${pre}" (known: ${[...PRE_TOKENIZERS.keys()].join(', ')})`);

  const file = validate(metadataSchema, metadata, `The tokenizer of ${owner}`, 'damaged-file');
  const tokens = file['tokenizer.ggml.tokens'];
  const added_tokens = file['tokenizer.ggml.token_type']
    .slice(0, tokens.length)
    .map((type, id) => (END_TEXTS.includes(tokens[id]!) ? TOKEN_TYPE.control : type))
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
    tokenizer: {
      added_tokens,
      normalizer: null,
      pre_tokenizer: { type: 'Sequence', pretokenizers },
      model: {
        type: 'BPE',
        vocab: Object.fromEntries(tokens.map((token, id) => [token, id])),
        merges: file['tokenizer.ggml.merges'],
        ignore_merges: isLlama3,
      },
      post_processor: null,
      decoder: { type: 'ByteLevel' },
    },
    template: file['tokenizer.chat_template'],
    bosToken: tokens[file['tokenizer.ggml.bos_token_id'] ?? -1],
    eosToken: tokens[file['tokenizer.ggml.eos_token_id'] ?? -1],
    endIds: [...listedEnds, ...namedEnds, ...file[END_IDS_KEY]],
  };
}

const stepSchema = z.object({
  type: z.string(),
  pattern: z.unknown().optional(),
  add_prefix_space: z.boolean().optional(),
});
const bpeSchema = z.object({
  normalizer: z.null(),
  pre_tokenizer: z.union([
    z.object({ pretokenizers: z.array(stepSchema) }).transform((all) => all.pretokenizers),
    stepSchema.transform((one) => [one]),
  ]),
  model: z.object({
    vocab: z.custom<Record<string, number>>((vocab) => typeof vocab === 'object' && !Array.isArray(vocab)),
    merges: z.array(z.union([z.string(), z.array(z.string()).transform((pair) => pair.join(' '))])),
  }),
});

export function writeVocabulary(owner: string, chat: ChatFiles, size: number): Record<string, GgufValue> {
  const essence = (steps: unknown): string =>
    JSON.stringify(
      z
        .array(stepSchema)
        .parse(steps)
        .map(({ type, pattern, add_prefix_space }) => [type, pattern, add_prefix_space]),
    );
  const bpe = bpeSchema.safeParse(chat.tokenizer).data;
  const pre =
    bpe && [...PRE_TOKENIZERS].find(([, steps]) => essence(steps) === essence(bpe.pre_tokenizer))?.[0];
  if (!bpe || !pre)
    unsupported(owner, 'only the tokenizers of Llama 3, SmolLM2 and GPT-2 can be written as GGUF');

  const tokens = Array.from({ length: size }, (_, id) => `[PAD${id}]`);
  const types = new Int32Array(size).fill(TOKEN_TYPE.unused);
  for (const [token, id] of Object.entries(bpe.model.vocab))
    [tokens[id], types[id]] = [token, TOKEN_TYPE.normal];
  for (const { id, content, special } of chat.tokenizer.added_tokens) {
    [tokens[id], types[id]] = [content, special ? TOKEN_TYPE.control : TOKEN_TYPE.userDefined];
  }
  const idOf = (kind: string, token = ''): object =>
    tokens.includes(token) ? { [`tokenizer.ggml.${kind}_token_id`]: tokens.indexOf(token) } : {};
  return {
    'tokenizer.ggml.model': 'gpt2',
    'tokenizer.ggml.pre': pre,
    'tokenizer.ggml.tokens': tokens,
    'tokenizer.ggml.token_type': types,
    'tokenizer.ggml.merges': bpe.model.merges,
    ...idOf('bos', chat.bosToken),
    ...idOf('eos', chat.eosToken),
    'tokenizer.ggml.add_bos_token': chat.template?.includes('bos_token') ?? false,
    ...(chat.template && { 'tokenizer.chat_template': chat.template }),
    ...(chat.endIds.length > 0 && { [END_IDS_KEY]: Int32Array.from(chat.endIds) }),
  };
}
