import { z } from 'zod';

export const SETTINGS_VERSION = 1;

export const METHODS = ['vanilla', 'cot', 'wait', 'reflect', 'always', 'utd', 'steer', 'utd-steer'] as const;
export type Method = (typeof METHODS)[number];

export const SIGNALS = ['surprisal', 'entropy', 'margin'] as const;
export type Signal = (typeof SIGNALS)[number];

export const SOURCES = ['trigger', 'vector', 'pair', 'mean', 'shuffled', 'random'] as const;
export type Source = (typeof SOURCES)[number];

/** How a question's options are put: with letters, as bullets without letters, or not at all. */
export const OPTION_MODES = ['shown', 'listed', 'hidden'] as const;

/** `text` grades what a reply states. `forced` takes the model's likeliest answer where it can't read one. */
export const GRADINGS = ['text', 'forced'] as const;
export type Grading = (typeof GRADINGS)[number];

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
  options: z.enum(OPTION_MODES),
  /** Read it with `gradingOf`. */
  grading: z.enum(GRADINGS).optional(),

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

/** Stored settings that name no grading were graded by the forced read-out. */
export function gradingOf({ grading }: Pick<Settings, 'grading'>): Grading {
  return grading ?? 'forced';
}

/** Settings in the one form in which jobs are compared, whether or not they were stored with the optional parts. */
export function comparable<T extends Pick<Settings, 'prompts' | 'options' | 'grading'>>(settings: T): T {
  const isRead = ([name]: [string, string]): boolean => name !== 'listed' || settings.options === 'listed';
  const prompts = Object.fromEntries(Object.entries(settings.prompts).filter(isRead));
  return { ...settings, prompts, grading: gradingOf(settings) };
}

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
    Object.entries(comparable({ prompts, options }).prompts).sort(),
    options,
    protocol,
  ]);
}
