/** Byte-level BPE in a GGUF file, which only names the way that text is cut into words. */
import { z } from 'zod';
import type { GgufValue } from '../../io/gguf.ts';
import { unsupported } from '../files.ts';
import type { TokenizerJson } from '../tokenizer.ts';

interface PreTokenizer {
  steps: object[];
  /** Text is composed first, as the model's own tokenizer does. llama.cpp leaves that out. */
  nfc?: boolean;
  /** A word that is a token is taken whole. */
  ignoreMerges?: boolean;
}

const bytes = (use_regex: boolean): object => ({ type: 'ByteLevel', add_prefix_space: false, use_regex });
const splitAt = (Regex: string): object[] => [
  { type: 'Split', pattern: { Regex }, behavior: 'Isolated', invert: false },
  bytes(false),
];

const words = (digits: string): string =>
  String.raw`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|${digits}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`;
const UPPER = String.raw`[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]`;
const LOWER = String.raw`[\p{Ll}\p{Lm}\p{Lo}\p{M}]`;
const TEKKEN_WORDS = String.raw`[^\r\n\p{L}\p{N}]?${UPPER}*${LOWER}+|[^\r\n\p{L}\p{N}]?${UPPER}+${LOWER}*|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+`;

/** By `tokenizer.ggml.pre`. */
const PRE_TOKENIZERS = new Map<string, PreTokenizer>([
  ['gpt-2', { steps: [bytes(true)] }],
  ['smollm', { steps: [{ type: 'Digits', individual_digits: true }, bytes(true)] }],
  ['llama-bpe', { steps: splitAt(words(String.raw`\p{N}{1,3}`)), ignoreMerges: true }],
  ['qwen2', { steps: splitAt(words(String.raw`\p{N}`)), nfc: true }],
  ['tekken', { steps: splitAt(TEKKEN_WORDS), ignoreMerges: true }],
]);

/** llama.cpp's converter gives a tokenizer another name where only its added tokens differ. */
const ALIASES = new Map([
  ['llama3', 'llama-bpe'],
  ['llama-v3', 'llama-bpe'],
  // SmolLM3's files.
  ['smaug-bpe', 'llama-bpe'],
  ['deepseek-r1-qwen', 'qwen2'],
]);

/** The fields of a tokenizer.json, other than its added tokens. */
export function readByteLevel(owner: string, pre: string, tokens: string[], merges: string[]): object {
  const { steps, nfc, ignoreMerges } =
    PRE_TOKENIZERS.get(ALIASES.get(pre) ?? pre) ??
    unsupported(owner, `its pre-tokenizer is "${pre}" (known: ${[...PRE_TOKENIZERS.keys()].join(', ')})`);
  return {
    normalizer: nfc ? { type: 'NFC' } : null,
    pre_tokenizer: { type: 'Sequence', pretokenizers: steps },
    model: {
      type: 'BPE',
      vocab: Object.fromEntries(tokens.map((token, id) => [token, id])),
      merges,
      ignore_merges: ignoreMerges ?? false,
    },
    post_processor: null,
    decoder: { type: 'ByteLevel' },
  };
}

const stepSchema = z.object({
  type: z.string(),
  pattern: z.unknown().optional(),
  add_prefix_space: z.boolean().optional(),
});
const pipelineSchema = z.object({
  normalizer: z.object({ type: z.literal('NFC') }).nullable(),
  pre_tokenizer: z.union([
    z.object({ pretokenizers: z.array(stepSchema) }).transform((all) => all.pretokenizers),
    stepSchema.transform((one) => [one]),
  ]),
});

function essence(steps: object[]): string {
  const parsed = z.array(stepSchema).parse(steps);
  return JSON.stringify(
    parsed.map(({ type, pattern, add_prefix_space }) => [type, pattern, add_prefix_space]),
  );
}

/** Undefined for a tokenizer that a file has no name for. */
export function writeByteLevel(tokenizer: TokenizerJson): Record<string, GgufValue> | undefined {
  const pipeline = pipelineSchema.safeParse(tokenizer).data;
  if (!pipeline) return undefined;
  const [pre] =
    [...PRE_TOKENIZERS].find(
      ([, { steps, nfc = false }]) =>
        nfc === (pipeline.normalizer !== null) && essence(steps) === essence(pipeline.pre_tokenizer),
    ) ?? [];
  return pre === undefined ? undefined : { 'tokenizer.ggml.model': 'gpt2', 'tokenizer.ggml.pre': pre };
}
