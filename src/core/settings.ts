import { z } from 'zod';
import { THINKING_MODES } from './chat.ts';
import { fingerprint } from './hash.ts';
import { definedIn } from './values.ts';
import { MAX_LAYERS } from './layers.ts';

export const SETTINGS_VERSION = 1;

export const DEFAULT_MAX_TOKENS = 512;

export const SOURCES = ['trigger', 'vector', 'pair', 'mean', 'shuffled', 'random'] as const;
export type Source = (typeof SOURCES)[number];

/** The sources that have a Δ of their own. The others are controls, which replace it. */
export const DELTA_ORIGINS = ['trigger', 'pair', 'vector'] as const satisfies Source[];
export type DeltaOrigin = (typeof DELTA_ORIGINS)[number];

/** How a question's options are put: with letters, as bullets without letters, or not at all. */
export const OPTION_MODES = ['shown', 'listed', 'hidden'] as const;

/** `text` grades what a reply states. `forced` takes the model's likeliest answer where it can't read one. */
export const GRADINGS = ['text', 'forced'];

/** Prompt texts by name. `src/prompting` knows the names, the defaults and the placeholders. */
export const promptsSchema = z.record(z.string(), z.string());

export const MAX_PREFILL_LENGTH = 20_000;
export const MAX_SAMPLES = 64;
export const MAX_WAITS = 64;

const SHARED_SETTINGS = [
  'maxTokens',
  'temperature',
  'topP',
  'seed',
  'thinking',
  'system',
  'prefill',
  'prompts',
  'options',
  'protocol',
] as const;

/** A record holds these only where they were chosen. */
export const OPTIONAL_METHOD_SETTINGS = [
  'samples',
  'sampleTemperature',
  'selfCheck',
  'probe',
  'thinkMax',
  'waits',
  'confidence',
] as const;

/** The settings that only some methods read. Every method reads the others. */
export const METHOD_SETTINGS = [
  'shots',
  'protocol',
  'signal',
  'window',
  'tau',
  'halt',
  'source',
  'pool',
  'layer',
  'layers',
  'alpha',
  'positions',
  ...OPTIONAL_METHOD_SETTINGS,
] as const;

const name = z.string().min(1).max(100);

/** What a log or link keeps of a plug-in's method, signal or grader: enough to show and report it without its code. */
export const pluginEntrySchema = z.object({
  kind: z.enum(['method', 'signal', 'grader']),
  name: name.refine((text) => !(text in {})),
  /** The plug-in's file name, and a hash of its text. */
  file: z.string(),
  hash: z.string(),
  label: name,
  description: z.string().max(1000).optional(),
  reads: z.array(z.enum(METHOD_SETTINGS)).optional(),
  traits: z
    .strictObject({ drafts: z.boolean(), gated: z.boolean(), steers: z.boolean() })
    .partial()
    .optional(),
  ungated: name.optional(),
  unit: name.optional(),
  high: z.number().positive().optional(),
});
export type PluginEntry = z.infer<typeof pluginEntrySchema>;

/**
 * Everything, besides the model and the question, that decides a run. A stored record that lacks a setting gets
 * its default, so a new setting's default must be what thinktwice did without it.
 */
export const settingsSchema = z.object({
  version: z.literal(SETTINGS_VERSION),
  /** A name in the table of methods, or in `plugins`. The same holds for `signal`. */
  method: name.default('vanilla'),
  maxTokens: z.int().positive().default(DEFAULT_MAX_TOKENS),
  temperature: z.number().nonnegative().default(0),
  /** Absent for 1, which samples among all tokens. */
  topP: z.number().positive().max(1).optional(),
  seed: z.int().nonnegative().default(0),
  /** Absent for a model that can't think. */
  thinking: z.enum(THINKING_MODES).optional(),
  /** Null leaves the system message to the chat template. */
  system: z.string().nullable().default(null),
  prompts: promptsSchema.default({}),
  /** The forced start of the first reply. */
  prefill: z.string().min(1).max(MAX_PREFILL_LENGTH).optional(),
  /** Whether each phase's belief is read. It changes no token. */
  belief: z.boolean().optional(),
  /** Worked examples for `cot`. */
  shots: z.array(z.object({ question: z.string(), answer: z.string() })).default([]),
  options: z.enum(OPTION_MODES).default('shown'),
  /** One of `GRADINGS`, or a plug-in's grader. Read it with `gradingOf`. */
  grading: name.optional(),

  protocol: z.enum(['prompted', 'trained']).default('prompted'),
  signal: name.default('surprisal'),
  window: z.int().positive().default(10),
  /** Null until calibrated; only a gated method needs it. */
  tau: z.number().nullable().default(null),
  halt: z.enum(['now', 'end']).default('now'),

  source: z.enum(SOURCES).default('pair'),
  pool: z.enum(['mean', 'last']).default('mean'),
  layer: z.int().nonnegative().default(0),
  /** Steered together, in place of `layer`. Read it with `layersOf`. */
  layers: z.array(z.int().nonnegative()).max(MAX_LAYERS).optional(),
  alpha: z.number().default(1),
  positions: z.enum(['all', 'response', 'thinking', 'after-halt']).default('all'),

  // These are absent unless set, so that older jobs stay equal. Read them with `withMethodDefaults`.
  samples: z.int().positive().max(MAX_SAMPLES).optional(),
  sampleTemperature: z.number().nonnegative().optional(),
  /** The question by which the model is asked whether its draft is right. */
  selfCheck: z.string().min(1).max(MAX_PREFILL_LENGTH).optional(),
  probe: z.object({ name: z.string(), hash: z.string() }).optional(),
  thinkMax: z.int().nonnegative().optional(),
  waits: z.int().nonnegative().max(MAX_WAITS).optional(),
  confidence: z.number().min(0).max(1).optional(),

  plugins: z.array(pluginEntrySchema).max(1000).optional(),
});
export type Settings = z.infer<typeof settingsSchema>;

export type MethodSetting = (typeof METHOD_SETTINGS)[number];
/** The settings as one method reads them. */
export type SettingsRead = Omit<Settings, MethodSetting> & Partial<Settings>;

export const METHOD_DEFAULTS = {
  samples: 5,
  selfCheck: 'Is the answer that you just gave correct? Reply with Yes or No alone.',
  waits: 0,
  confidence: 0.95,
};
/** Where the settings decode greedily, samples are drawn at this. */
export const SAMPLING_TEMPERATURE = 0.7;
/** Of the token limit, the share that thinking may take, so that the answer has room. */
const THINKING_SHARE = 0.75;

type Defaulted = Required<Pick<Settings, keyof typeof METHOD_DEFAULTS | 'sampleTemperature' | 'thinkMax'>>;

export function withMethodDefaults<Given extends Pick<Settings, 'temperature' | 'maxTokens'>>(
  settings: Given,
): Given & Defaulted {
  return {
    ...METHOD_DEFAULTS,
    sampleTemperature: settings.temperature || SAMPLING_TEMPERATURE,
    thinkMax: Math.floor(THINKING_SHARE * settings.maxTokens),
    ...(definedIn(settings) as Given),
  };
}

/** Settings that differ from others. It fills in no defaults, which would overwrite those others. */
export const changedSettingsSchema = z.object(
  Object.fromEntries(
    Object.entries(settingsSchema.shape).map(([key, field]) => [
      key,
      (field instanceof z.ZodDefault ? field.unwrap() : field).optional(),
    ]),
  ),
) as unknown as z.ZodObject<{ [Key in keyof Settings]-?: z.ZodOptional<z.ZodType<Settings[Key]>> }>;

/** Stored settings that name no grading were graded by the forced read-out. */
export function gradingOf({ grading }: Pick<Settings, 'grading'>): string {
  return grading ?? 'forced';
}

export function pluginEntry(
  { plugins }: Pick<Settings, 'plugins'>,
  kind: PluginEntry['kind'],
  wanted?: string,
): PluginEntry | undefined {
  return plugins?.find((entry) => entry.kind === kind && entry.name === wanted);
}

/** A top-p of 1 leaves out no token, and greedy decoding reads none. A plug-in's method may sample all the same. */
export function readsTopP({ topP, temperature, sampleTemperature, plugins }: Partial<Settings>): boolean {
  const hasOwnMethod = plugins?.some(({ kind }) => kind === 'method') ?? false;
  return topP !== 1 && (temperature !== 0 || Boolean(sampleTemperature) || hasOwnMethod);
}

/** Settings in the one form in which jobs are compared, whether or not they were stored with the optional parts. */
export function comparable(
  settings: Pick<Settings, 'prompts' | 'options' | 'grading' | 'plugins' | 'thinking'> & Partial<Settings>,
): Record<string, unknown> {
  const isRead = ([key]: [string, string]): boolean => key !== 'listed' || settings.options === 'listed';
  return {
    ...settings,
    prompts: Object.fromEntries(Object.entries(settings.prompts).filter(isRead)),
    grading: gradingOf(settings),
    probe: settings.probe?.hash,
    topP: readsTopP(settings) ? settings.topP : undefined,
    // A model that can think did so before this was a setting.
    thinking: settings.thinking === 'off' ? 'off' : undefined,
    // A plug-in's code counts, and its file's name does not.
    plugins:
      settings.plugins &&
      Object.fromEntries(settings.plugins.map((entry) => [`${entry.kind} ${entry.name}`, entry.hash])),
  };
}

/** The settings that shape the first answer or the prompts, and with them every run. */
export function sharedPart(settings: Settings): Pick<Settings, (typeof SHARED_SETTINGS)[number]> {
  return Object.fromEntries(SHARED_SETTINGS.map((key) => [key, settings[key]])) as unknown as Settings;
}

/** `sharedPart` as one text. */
export function sharedSettings(settings: Settings): string {
  return fingerprint(comparable(sharedPart(settings)));
}
