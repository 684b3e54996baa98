/** SentencePiece's BPE in a GGUF file, as Mistral 7B and Llama 2 have it. A token's score stands in for its merges. */
import { z } from 'zod';
import { validate } from '../../core/validate.ts';
import type { GgufValue } from '../../io/gguf.ts';
import type { TokenizerJson } from '../tokenizer.ts';

const SPACE = '▁';
/** Our own key, since the format says only whether a "▁" is put before a text, and not before which. */
const PREFIX_KEY = 'thinktwice.space_prefix';

/** Metaspace's three schemes, and the older normalizer, which adds a "▁" even where a text starts with a space. */
const prefixSchema = z.enum(['always', 'first', 'never', 'normalizer']);
type Prefix = z.infer<typeof prefixSchema>;

const metadataSchema = z.object({
  'tokenizer.ggml.scores': z.array(z.number()),
  'tokenizer.ggml.merges': z.array(z.string()).optional(),
  'tokenizer.ggml.unknown_token_id': z.int().nonnegative().default(0),
  'tokenizer.ggml.add_space_prefix': z.boolean().default(true),
  [PREFIX_KEY]: prefixSchema.optional(),
});

const replacing = (from: string, content: string): object => ({
  type: 'Replace',
  pattern: { String: from },
  content,
});

function spaceSteps(prefix: Prefix): object {
  if (prefix !== 'normalizer')
    return {
      normalizer: null,
      pre_tokenizer: { type: 'Metaspace', replacement: SPACE, prepend_scheme: prefix },
    };
  const normalizers = [{ type: 'Prepend', prepend: SPACE }, replacing(' ', SPACE)];
  return { normalizer: { type: 'Sequence', normalizers }, pre_tokenizer: null };
}

/** Any two tokens merge into the token that they spell, the highest score first. */
function mergesOf(tokens: string[], scores: number[]): string[][] {
  const known = new Set(tokens);
  return tokens
    .map((token, id) => ({ letters: [...token], score: scores[id] ?? -Infinity }))
    .sort((a, b) => b.score - a.score)
    .flatMap(({ letters }) =>
      letters
        .map((_, cut) => [letters.slice(0, cut).join(''), letters.slice(cut).join('')])
        .filter((halves) => halves.every((half) => known.has(half))),
    );
}

/** The fields of a tokenizer.json, other than its added tokens. */
export function readSentencePiece(what: string, metadata: unknown, tokens: string[]): object {
  const file = validate(metadataSchema, metadata, what, 'damaged-file');
  const prefix = file[PREFIX_KEY] ?? (file['tokenizer.ggml.add_space_prefix'] ? 'always' : 'never');
  const unprefixing = prefix === 'never' ? [] : [{ type: 'Strip', content: ' ', start: 1, stop: 0 }];
  return {
    ...spaceSteps(prefix),
    model: {
      type: 'BPE',
      vocab: Object.fromEntries(tokens.map((token, id) => [token, id])),
      merges: file['tokenizer.ggml.merges'] ?? mergesOf(tokens, file['tokenizer.ggml.scores']),
      unk_token: tokens[file['tokenizer.ggml.unknown_token_id']],
      byte_fallback: true,
    },
    post_processor: null,
    decoder: {
      type: 'Sequence',
      decoders: [replacing(SPACE, ' '), { type: 'ByteFallback' }, { type: 'Fuse' }, ...unprefixing],
    },
  };
}

const typed = (type: string): z.ZodType => z.object({ type: z.literal(type) });
const pipelineSchema = z.union([
  z
    .object({
      normalizer: z.null(),
      pre_tokenizer: z.object({
        type: z.literal('Metaspace'),
        prepend_scheme: prefixSchema.default('always'),
      }),
    })
    .transform(({ pre_tokenizer }) => pre_tokenizer.prepend_scheme),
  z
    .object({
      normalizer: z.object({ normalizers: z.tuple([typed('Prepend'), typed('Replace')]) }),
      pre_tokenizer: z.null(),
    })
    .transform((): Prefix => 'normalizer'),
]);
const modelSchema = z.object({ byte_fallback: z.literal(true), unk_token: z.string() });

/** Undefined for a tokenizer of another kind. */
export function writeSentencePiece(
  tokenizer: TokenizerJson,
  tokens: string[],
  merges: string[],
): Record<string, GgufValue> | undefined {
  const prefix = pipelineSchema.safeParse(tokenizer).data;
  const unknown = tokens.indexOf(modelSchema.safeParse(tokenizer.model).data?.unk_token ?? '');
  if (!prefix || unknown < 0) return undefined;
  const firstRanks = new Map(merges.map((pair, rank) => [pair.replace(' ', ''), rank] as const).reverse());
  return {
    'tokenizer.ggml.model': 'llama',
    'tokenizer.ggml.scores': Float32Array.from(tokens, (token) => -(firstRanks.get(token) ?? merges.length)),
    'tokenizer.ggml.unknown_token_id': unknown,
    'tokenizer.ggml.add_space_prefix': prefix !== 'never',
    [PREFIX_KEY]: prefix,
  };
}
