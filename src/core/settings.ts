import { z } from 'zod';

export const SETTINGS_VERSION = 1;

export const METHODS = ['vanilla', 'cot', 'wait', 'reflect', 'always', 'utd', 'steer', 'utd-steer'] as const;
export type Method = (typeof METHODS)[number];

export const SIGNALS = ['surprisal', 'entropy', 'margin'] as const;
export type Signal = (typeof SIGNALS)[number];

export const SOURCES = ['trigger', 'vector', 'pair', 'mean', 'shuffled', 'random'] as const;
export type Source = (typeof SOURCES)[number];

/** Prompt texts by name. `src/prompting` knows the names, the defaults and the placeholders. */
export const promptsSchema = z.record(z.string(), z.string());

/** Everything, besides the model and the question, that decides a run. */
export const settingsSchema = z.object({
  version: z.literal(SETTINGS_VERSION),
  method: z.enum(METHODS),
  maxTokens: z.int().positive(),
  temperature: z.number().nonnegative(),
  seed: z.int().nonnegative(),
  /** Null leaves the system message to the chat template. */
  system: z.string().nullable(),
  prompts: promptsSchema,
  /** Worked examples for `cot`. */
  shots: z.array(z.object({ question: z.string(), answer: z.string() })),
  options: z.enum(['shown', 'hidden']),

  protocol: z.enum(['prompted', 'trained']),
  signal: z.enum(SIGNALS),
  window: z.int().positive(),
  /** Null until calibrated; only `utd` and `utd-steer` need it. */
  tau: z.number().nullable(),
  halt: z.enum(['now', 'end']),

  source: z.enum(SOURCES),
  pool: z.enum(['mean', 'last']),
  layer: z.int().nonnegative(),
  alpha: z.number(),
  positions: z.enum(['all', 'response']),
});
export type Settings = z.infer<typeof settingsSchema>;

/** As one text, the settings that change the first answer or the prompts, and with them every run. */
export function sharedSettings({
  maxTokens,
  temperature,
  seed,
  system,
  prompts,
  options,
  protocol,
}: Settings): string {
  return JSON.stringify([
    maxTokens,
    temperature,
    seed,
    system,
    Object.entries(prompts).sort(),
    options,
    protocol,
  ]);
}
