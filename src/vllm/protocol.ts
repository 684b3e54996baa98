/** The part of vLLM's HTTP API that we use, with the arguments that vllm-lens adds to it. */
import { z } from 'zod';

export const ROUTES = {
  version: '/version',
  models: '/v1/models',
  tokenize: '/tokenize',
  completions: '/v1/completions',
} as const;

/** vLLM's default for `--max-logprobs`. */
export const MOST_LOGPROBS = 20;

/** vLLM takes what a request leaves out from the model's generation_config.json. */
export const PLAIN_SAMPLING = {
  top_k: 0,
  min_p: 0,
  repetition_penalty: 1,
  // Only the ids that a request names end it.
  ignore_eos: true,
  return_tokens_as_token_ids: true,
} as const;

const ids = z.array(z.int().nonnegative());

/** Strict, since the page's proxy forwards what passes: `vllm_xargs.apply_hooks` would run code on the server. */
export const completionRequestSchema = z.strictObject({
  model: z.string(),
  prompt: ids,
  max_tokens: z.int().positive(),
  temperature: z.number(),
  top_p: z.number(),
  seed: z.int().optional(),
  top_k: z.number(),
  min_p: z.number(),
  repetition_penalty: z.number(),
  ignore_eos: z.boolean(),
  return_tokens_as_token_ids: z.boolean(),
  stop_token_ids: ids.optional(),
  allowed_token_ids: ids.optional(),
  logprobs: z.int().optional(),
  prompt_logprobs: z.int().optional(),
  stream: z.boolean().optional(),
  cache_salt: z.string(),
  vllm_xargs: z
    .strictObject({ apply_steering_vectors: z.string(), output_residual_stream: z.string() })
    .partial()
    .optional(),
});
export type CompletionRequest = z.infer<typeof completionRequestSchema>;

export const tokenizeRequestSchema = z.strictObject({
  model: z.string(),
  prompt: z.string(),
  add_special_tokens: z.boolean(),
});

export const versionSchema = z.object({ version: z.string().max(100) });
export const tokenizedSchema = z.object({ tokens: ids });

export const modelsSchema = z.object({
  data: z.array(
    z.object({
      id: z.string(),
      /** What it was loaded from: a hub id or a path. */
      root: z.string().nullish(),
      /** The base of a LoRA adapter. */
      parent: z.string().nullish(),
      max_model_len: z.int().positive().nullish(),
    }),
  ),
});
export type ListedModel = z.infer<typeof modelsSchema>['data'][number];

/** A stream writes NaN as null. */
const logp = z.number().nullable();

export const tensorSchema = z.object({
  data: z.string(),
  original_dtype: z.enum(['torch.float32', 'torch.float16', 'torch.bfloat16']),
  shape: z.tuple([z.int(), z.int(), z.int()]),
  compression: z.literal('zstd').optional(),
});

/** A whole reply, or one event of a stream. */
export const completionSchema = z.object({
  choices: z.array(
    z.object({
      finish_reason: z.string().nullish(),
      logprobs: z
        .object({
          tokens: z.array(z.string().regex(/^token_id:\d+$/)),
          token_logprobs: z.array(logp),
          top_logprobs: z.array(z.record(z.string(), logp)),
        })
        .nullish(),
      prompt_logprobs: z.array(z.record(z.string(), z.object({ logprob: logp })).nullable()).nullish(),
    }),
  ),
  activations: z.object({ residual_stream: tensorSchema }).nullish(),
});
export type Completion = z.infer<typeof completionSchema>;
