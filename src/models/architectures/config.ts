import { z } from 'zod';
import { validate } from '../../core/validate.ts';
import { unsupported } from '../files.ts';
import type { ConfigSource } from './architecture.ts';

/** Longer contexts are cut to this: the f32 cache of an 8B model takes 8.6 GB at this length. */
export const MAX_CONTEXT = 32_768;
/** The θ of Llama 1 and 2, whose files state none. transformers and llama.cpp assume the same. */
const DEFAULT_ROPE_THETA = 10_000;

/** What every family has. One with settings of its own extends this. */
export interface ModelConfig {
  /** Its key in the table of architectures. */
  architecture: string;
  layers: number;
  hiddenSize: number;
  mlpSize: number;
  heads: number;
  kvHeads: number;
  headSize: number;
  vocabSize: number;
  contextLength: number;
  /** The model's own context length, before `MAX_CONTEXT`. */
  trainedContext: number;
  ropeTheta: number;
  normEpsilon: number;
  /** Radians per position for each pair of a head's values, after any scaling. */
  ropeFrequencies: number[];
  tiedHead: boolean;
}

const size = (limit: number): z.ZodInt => z.int().positive().max(limit);
const positive = z.number().positive();

const ropeSchema = z.object({
  rope_theta: positive.optional(),
  rope_type: z.string().optional(),
  type: z.string().optional(),
  factor: positive.optional(),
  partial_rotary_factor: positive.nullish(),
  low_freq_factor: positive.optional(),
  high_freq_factor: positive.optional(),
  original_max_position_embeddings: positive.optional(),
});

const configSchema = z.object({
  model_type: z.string(),
  num_hidden_layers: size(512),
  hidden_size: size(1 << 16),
  intermediate_size: size(1 << 18),
  num_attention_heads: size(1024),
  num_key_value_heads: size(1024).nullish(),
  head_dim: size(1024).nullish(),
  vocab_size: size(1 << 22),
  max_position_embeddings: z.int().positive(),
  rms_norm_eps: positive,
  hidden_act: z.string().default('silu'),
  tie_word_embeddings: z.boolean().default(false),
  partial_rotary_factor: positive.nullish(),
  quantization_config: z.unknown().optional(),
  // transformers 4 saves the first two, and transformers 5 the third.
  rope_theta: positive.nullish(),
  rope_scaling: ropeSchema.nullish(),
  rope_parameters: ropeSchema.nullish(),
});

export function baseFrequencies(theta: number, headSize: number): number[] {
  return Array.from({ length: headSize / 2 }, (_, pair) => theta ** ((-2 * pair) / headSize));
}

function scaled(name: string, frequencies: number[], rope: z.infer<typeof ropeSchema>): number[] {
  const type = rope.rope_type ?? rope.type ?? 'default';
  if (type === 'default') return frequencies;

  const {
    factor,
    low_freq_factor: low,
    high_freq_factor: high,
    original_max_position_embeddings: span,
  } = rope;
  if (type === 'linear' && factor) return frequencies.map((frequency) => frequency / factor);
  if (type !== 'llama3' || !factor || !low || !high || !span || high <= low) {
    unsupported(name, `its RoPE scaling "${type}" is unknown or incomplete (known: default, linear, llama3)`);
  }
  return frequencies.map((frequency) => {
    const turns = (span * frequency) / (2 * Math.PI);
    const unscaledShare = Math.min(1, Math.max(0, (turns - low) / (high - low)));
    return frequency * (unscaledShare + (1 - unscaledShare) / factor);
  });
}

/** With what transformers assumes of a family where its config.json is silent. */
export function withDefaults(source: ConfigSource, defaults: ConfigSource['json']): ConfigSource {
  return { ...source, json: { ...defaults, ...source.json } };
}

/** The fields that every family shares. */
export function parseCommonConfig({ owner: name, what, json }: ConfigSource): ModelConfig {
  const config = validate(configSchema, json, what, 'damaged-file');
  if (config.hidden_act !== 'silu') unsupported(name, `its activation is "${config.hidden_act}", not "silu"`);
  if (config.quantization_config)
    unsupported(name, 'it was quantized by another tool. Use the original checkpoint');

  const heads = config.num_attention_heads;
  const kvHeads = config.num_key_value_heads ?? heads;
  const headSize = config.head_dim ?? config.hidden_size / heads;
  if (heads % kvHeads !== 0) unsupported(name, `its ${heads} heads can't share ${kvHeads} key heads evenly`);
  if (headSize % 16 !== 0) unsupported(name, `its head size, ${headSize}, is no multiple of 16`);
  // As in transformers, a `rope_scaling` that was added to a newer config overrules the type that was saved.
  const { rope_scaling: added, rope_parameters: saved } = config;
  const rope = { ...saved, ...(added && { ...added, rope_type: added.rope_type ?? added.type }) };
  if ((rope.partial_rotary_factor ?? config.partial_rotary_factor ?? 1) !== 1)
    unsupported(name, 'it rotates only part of each head');
  const ropeTheta = rope.rope_theta ?? config.rope_theta ?? DEFAULT_ROPE_THETA;
  return {
    architecture: config.model_type,
    layers: config.num_hidden_layers,
    hiddenSize: config.hidden_size,
    mlpSize: config.intermediate_size,
    heads,
    kvHeads,
    headSize,
    vocabSize: config.vocab_size,
    contextLength: Math.min(config.max_position_embeddings, MAX_CONTEXT),
    trainedContext: config.max_position_embeddings,
    ropeTheta,
    normEpsilon: config.rms_norm_eps,
    ropeFrequencies: scaled(name, baseFrequencies(ropeTheta, headSize), rope),
    tiedHead: config.tie_word_embeddings,
  };
}

/** In f32. The wasm kernels keep a large cache in 16 bits. */
export function cacheBytesPerToken({ layers, kvHeads, headSize }: ModelConfig): number {
  return 2 * layers * kvHeads * headSize * 4;
}

/** The RoPE angle, rounded to f32 as transformers rounds it. */
export function rotaryAngle(position: number, frequency: number): number {
  return Math.fround(position * Math.fround(frequency));
}
