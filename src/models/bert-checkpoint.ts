import { z } from 'zod';
import type { Encoder, EncoderInfo } from '../core/encoder.ts';
import type { Watch } from '../core/progress.ts';
import { validate } from '../core/validate.ts';
import type { Repository } from '../io/repository.ts';
import { missingFile, readJsonFile, readTextFile, unsupported } from './files.ts';
import { findSafetensors, type WeightFiles } from './tensors.ts';
import { textTokenizer, type TokenizerJson, tokenizerSchema } from './tokenizer.ts';

export const DEFAULT_ENCODER = 'google-bert/bert-base-uncased';
export const SMALL_ENCODER = 'sentence-transformers/all-MiniLM-L6-v2';
export const DEFAULT_CLASSIFIER = 'unitary/toxic-bert';

const MAX_TOKENS = 512;
const POOLING_FILE = '1_Pooling/config.json';
const WORD_PIECE_FILES = ['tokenizer_config.json', 'vocab.txt'];

export interface BertConfig extends Pick<EncoderInfo, 'hiddenSize' | 'maxTokens' | 'pooling' | 'labels'> {
  layers: number;
  heads: number;
  mlpSize: number;
  vocabSize: number;
  positions: number;
  segments: number;
  normEpsilon: number;
  /** Whether each label is a yes-or-no question of its own. */
  multiLabel: boolean;
}

export interface BertCheckpoint {
  config: BertConfig;
  weights: WeightFiles;
  /** The files that `openTokenizer` may read. */
  tokenizerPaths: readonly string[];
  openTokenizer(watch?: Watch): Promise<Encoder['tokenize']>;
}

const size = z
  .int()
  .positive()
  .max(1 << 22);
const configSchema = z.object({
  architectures: z.array(z.string()).nullish(),
  num_hidden_layers: z.int().positive().max(512),
  num_attention_heads: size,
  hidden_size: size,
  intermediate_size: size,
  vocab_size: size,
  max_position_embeddings: size.min(3),
  type_vocab_size: size.default(2),
  layer_norm_eps: z.number().positive().default(1e-12),
  hidden_act: z.string().default('gelu'),
  position_embedding_type: z.string().default('absolute'),
  problem_type: z.string().nullish(),
  id2label: z.record(z.string(), z.string()).default({ 0: 'LABEL_0', 1: 'LABEL_1' }),
});
const poolingSchema = z.object({
  pooling_mode_mean_tokens: z.boolean().optional(),
  pooling_mode: z.unknown().optional(),
});
const casingSchema = z.object({
  do_lower_case: z.boolean().default(true),
  strip_accents: z.boolean().nullish(),
});

async function readConfig(repository: Repository, watch?: Watch): Promise<BertConfig> {
  const { name } = repository;
  const json = await readJsonFile(repository, 'config.json', z.record(z.string(), z.unknown()), watch);
  if (!json) missingFile(repository, 'config.json');
  if (json.model_type !== 'bert')
    unsupported(name, `its architecture is "${String(json.model_type)}", not "bert"`);
  const config = validate(configSchema, json, `config.json of ${name}`, 'damaged-file');
  if (config.hidden_act !== 'gelu') unsupported(name, `its activation is "${config.hidden_act}", not "gelu"`);
  if (config.position_embedding_type !== 'absolute') unsupported(name, 'its positions are not absolute');
  if (config.hidden_size % config.num_attention_heads !== 0)
    unsupported(name, 'its heads do not divide its width');
  const pooling = await readJsonFile(repository, POOLING_FILE, poolingSchema, watch);
  const labels = config.architectures?.includes('BertForSequenceClassification')
    ? Object.values(config.id2label)
    : [];
  return {
    layers: config.num_hidden_layers,
    heads: config.num_attention_heads,
    hiddenSize: config.hidden_size,
    mlpSize: config.intermediate_size,
    vocabSize: config.vocab_size,
    positions: config.max_position_embeddings,
    segments: config.type_vocab_size,
    maxTokens: Math.min(MAX_TOKENS, config.max_position_embeddings),
    normEpsilon: config.layer_norm_eps,
    pooling: pooling?.pooling_mode_mean_tokens || pooling?.pooling_mode === 'mean' ? 'mean' : 'cls',
    labels,
    multiLabel: config.problem_type === 'multi_label_classification' || labels.length === 1,
  };
}

/** Older checkpoints have only vocab.txt. */
async function wordPieceOf(repository: Repository, watch?: Watch): Promise<TokenizerJson> {
  const text =
    (await readTextFile(repository, 'vocab.txt', watch)) ??
    missingFile(repository, 'tokenizer.json or vocab.txt');
  const casing = await readJsonFile(repository, 'tokenizer_config.json', casingSchema, watch);
  const words = text.replace(/\r?\n$/, '').split(/\r?\n/);
  const specials = ['[CLS]', '[SEP]'].map((content) => ({
    id: words.indexOf(content),
    content,
    special: true,
  }));
  return {
    added_tokens: specials.filter(({ id }) => id >= 0),
    normalizer: {
      type: 'BertNormalizer',
      clean_text: true,
      handle_chinese_chars: true,
      lowercase: casing?.do_lower_case ?? true,
      strip_accents: casing?.strip_accents ?? null,
    },
    pre_tokenizer: { type: 'BertPreTokenizer' },
    model: {
      type: 'WordPiece',
      unk_token: '[UNK]',
      continuing_subword_prefix: '##',
      vocab: Object.fromEntries(words.map((word, id) => [word, id])),
    },
    post_processor: null,
    decoder: null,
  };
}

export async function openBertCheckpoint(repository: Repository, watch?: Watch): Promise<BertCheckpoint> {
  const config = await readConfig(repository, watch);
  const hasJson = repository.files.has('tokenizer.json');
  return {
    config,
    weights: await findSafetensors(repository, watch),
    tokenizerPaths: hasJson
      ? ['tokenizer.json']
      : WORD_PIECE_FILES.filter((path) => repository.files.has(path)),
    async openTokenizer(watch) {
      const json = await readJsonFile(repository, 'tokenizer.json', tokenizerSchema, watch);
      const { specials, encode } = textTokenizer(
        repository.name,
        json ?? (await wordPieceOf(repository, watch)),
      );
      const [first, last] = [
        specials.get('[CLS]') ?? specials.get('<s>'),
        specials.get('[SEP]') ?? specials.get('</s>'),
      ];
      if (first === undefined || last === undefined)
        unsupported(repository.name, 'its tokenizer lacks [CLS] or [SEP]');
      return (text) => {
        const ids = encode(text);
        const room = config.maxTokens - 2;
        return { ids: [first, ...ids.slice(0, room), last], truncated: ids.length > room };
      };
    },
  };
}
