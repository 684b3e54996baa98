/** The settings of the PyTorch programs. Those that decide the result are apart from those that decide its speed. */
import path from 'node:path';
import { z } from 'zod';
import { UserError } from '../core/errors.ts';
import { validate } from '../core/validate.ts';
import { definedIn } from '../core/values.ts';

export const DEVICES = ['auto', 'cpu', 'cuda', 'mps'] as const;
export const PRECISIONS = ['auto', 'f32', 'bf16'] as const;

/** How a job runs. All of it may change between a stop and a resume. */
export interface Hardware {
  device: (typeof DEVICES)[number];
  precision: (typeof PRECISIONS)[number];
  microBatch: number;
  processes: number | null;
  threads: number | null;
  recompute: boolean;
  accelerateConfig: string | null;
  machineRank: number;
  saveEvery: number | null;
}
export type HardwareOptions = { [Name in keyof Hardware]?: NonNullable<Hardware[Name]> };

export function hardwareOf(options: HardwareOptions, microBatch: number): Hardware {
  const { accelerateConfig, machineRank = 0 } = options;
  if (machineRank > 0 && !accelerateConfig)
    throw new UserError(
      'bad-input',
      '--machine-rank needs --accelerate-config, which names the first machine.',
    );
  return {
    device: options.device ?? 'auto',
    precision: options.precision ?? 'auto',
    microBatch: options.microBatch ?? microBatch,
    processes: options.processes ?? null,
    threads: options.threads ?? null,
    recompute: options.recompute ?? false,
    accelerateConfig: accelerateConfig ? path.resolve(accelerateConfig) : null,
    machineRank,
    saveEvery: options.saveEvery ?? null,
  };
}

const count = z.int().positive();
const beta = z.number().min(0).lt(1);

/** AdamW, with a linear warm-up and a cosine decay. */
export const optimizerSchema = z.object({
  learningRate: z.number().positive().max(1),
  /** Examples in one step, on all devices together. */
  batch: count.max(65_536),
  epochs: count.max(10_000),
  /** In steps. */
  warmup: z.int().nonnegative(),
  weightDecay: z.number().min(0).max(1),
  beta1: beta,
  beta2: beta,
  seed: z.int().nonnegative(),
});
export type Optimizer = z.infer<typeof optimizerSchema>;

export const stepCount = ({ batch, epochs }: Optimizer, examples: number): number =>
  epochs * Math.ceil(examples / batch);

export const SFT_TARGETS = ['trace', 'answer'] as const;
export const LORA_MODULES = [
  'q_proj',
  'k_proj',
  'v_proj',
  'o_proj',
  'gate_proj',
  'up_proj',
  'down_proj',
] as const;

const sftSettingsSchema = optimizerSchema.extend({
  target: z.enum(SFT_TARGETS),
  /** All weights instead of a LoRA adapter. */
  full: z.boolean(),
  rank: count.max(1024),
  loraAlpha: z.number().positive(),
  modules: z.array(z.enum(LORA_MODULES)).min(1),
  /** In tokens. Longer examples are skipped. */
  maxLength: count,
  /** The share of training drafts that are halted at a random token. */
  cutDrafts: z.number().min(0).max(1),
});
export type SftSettings = z.infer<typeof sftSettingsSchema>;

const SMALL: SftSettings = {
  target: 'trace',
  full: false,
  rank: 16,
  loraAlpha: 32,
  modules: [...LORA_MODULES],
  maxLength: 2048,
  cutDrafts: 0,
  learningRate: 2e-4,
  batch: 16,
  epochs: 3,
  warmup: 10,
  weightDecay: 0.01,
  beta1: 0.9,
  beta2: 0.95,
  seed: 0,
};

export const SFT_PRESETS = {
  small: {
    label: 'Small',
    description: 'For hundreds or thousands of traces.',
    settings: SMALL,
  },
  paper: {
    label: 'Paper',
    description: "The paper's Table 4, meant for 200,000 traces.",
    settings: { ...SMALL, learningRate: 2e-5, batch: 128, warmup: 300 },
  },
} satisfies Record<string, { label: string; description: string; settings: SftSettings }>;
export type SftPreset = keyof typeof SFT_PRESETS;
export const DEFAULT_SFT_PRESET: SftPreset = 'small';

export const LORA_SETTINGS = ['rank', 'loraAlpha', 'modules'] as const;

const flagOf = (name: string): string =>
  `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

/** The preset, with what is given in its place. A rate that suits an adapter would wreck all weights. */
export function resolveSftSettings(given: Partial<SftSettings>, preset = DEFAULT_SFT_PRESET): SftSettings {
  const learningRate = SFT_PRESETS[given.full ? 'paper' : preset].settings.learningRate;
  const merged = { ...SFT_PRESETS[preset].settings, learningRate, ...definedIn(given) };
  const settings = validate(sftSettingsSchema, merged, 'A training setting');
  if (settings.cutDrafts > 0 && settings.target !== 'trace')
    throw new UserError('bad-input', '--cut-drafts needs --target trace: an answer alone has no draft.');
  return settings;
}

export interface SftCommand {
  /** The file of traces or questions. */
  data: string;
  out: string;
  model: string;
  /** A file of verdicts from the Train tab. */
  review?: string;
  preset?: SftPreset;
  settings: Partial<SftSettings>;
}

/** What follows `thinktwice`: only the settings that differ from the preset's. */
export function sftArguments({
  data,
  out,
  model,
  review,
  preset = DEFAULT_SFT_PRESET,
  ...rest
}: SftCommand): string[] {
  const settings = resolveSftSettings(rest.settings, preset);
  const usual = resolveSftSettings({ full: settings.full }, preset);
  const unused: readonly string[] = settings.full ? LORA_SETTINGS : [];
  const changed = (Object.keys(settings) as (keyof SftSettings)[]).filter(
    (name) => String(settings[name]) !== String(usual[name]) && !unused.includes(name),
  );
  return [
    ...['train', 'sft', data.startsWith('-') ? `./${data}` : data, '--out', out, '--model', model],
    ...(review ? ['--review', review] : []),
    ...(preset === DEFAULT_SFT_PRESET ? [] : ['--preset', preset]),
    ...(settings.full ? ['--full'] : []),
    ...changed.flatMap((name) => [flagOf(name), String(settings[name])]),
  ];
}

/** For a POSIX shell. */
export function sftCommandLine(command: SftCommand): string {
  const quote = (word: string): string =>
    /^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
  return ['thinktwice', ...sftArguments(command).map(quote)].join(' ');
}
