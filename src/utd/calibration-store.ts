import { z } from 'zod';
import { UserError } from '../core/errors.ts';
import { fingerprint } from '../core/hash.ts';
import { isSameFile, type ModelInfo } from '../core/model-info.ts';
import { isTokenSignal } from '../core/run.ts';
import { comparable, pluginEntry, type Settings } from '../core/settings.ts';
import { parseJson, validateVersioned } from '../core/validate.ts';
import { readText } from '../io/source.ts';
import type { Store } from '../io/store.ts';
import { POSING_PROMPTS } from '../prompting/pose.ts';
import { DEFAULT_PROMPTS, type PromptName } from '../prompting/prompts.ts';
import { readingKey } from './signals.ts';

export const CALIBRATION_VERSION = 1;

/** Below public/. */
export const SHIPPED_CALIBRATIONS = 'models/calibrations/shipped.json';

const keySchema = z.object({
  revision: z.string(),
  file: z.string().nullish(),
  adapter: z.string().nullable(),
  weights: z.string(),
  /** A hash of all that shapes a draft besides the model and the question. */
  prompt: z.string(),
});
export type CalibrationKey = z.infer<typeof keySchema>;

const series = z.array(z.number());

/** Every signal at every token of each draft, so that any signal, w and rate can be derived. */
export const calibrationSchema = z.object({
  version: z.literal(CALIBRATION_VERSION),
  key: keySchema,
  /** The model's name and the questions' origin, for people. */
  model: z.string(),
  questions: z.string(),
  /** The share of questions that the default τ fires on. */
  rate: z.number().min(0).max(1),
  maxTokens: z.int().positive(),
  drafts: z
    .array(
      z.object({
        surprisal: series,
        entropy: series.optional(),
        margin: series,
        signals: z.record(z.string(), series).optional(),
      }),
    )
    .min(1),
  /** Questions that were left out because their draft failed. */
  failed: z.int().nonnegative(),
});
export type Calibration = z.infer<typeof calibrationSchema>;

export const shippedSchema = z.object({
  version: z.literal(CALIBRATION_VERSION),
  calibrations: z.array(calibrationSchema),
});

export interface Calibrations {
  /** The user's own, then the shipped one, as far as they exist. `name` is the model's. */
  find(key: CalibrationKey, name?: string): Promise<Calibration[]>;
  save(calibration: Calibration): Promise<void>;
}

const READ_OUTS = ['letterReadOut', 'textReadOut'] as const;

export function calibrationKey(
  model: Pick<ModelInfo, 'revision' | 'file' | 'adapter' | 'weights' | 'server'>,
  settings: Settings,
): CalibrationKey {
  const { prompts, system, options, protocol, temperature } = settings;
  const { thinking, topP } = comparable({ ...settings, plugins: undefined, sampleTemperature: undefined });
  const textOf = (name: PromptName): string => prompts[name] ?? DEFAULT_PROMPTS[name];
  const measuring = [readingKey(settings), ...READ_OUTS.map(textOf)];
  // Drafts hold a further signal only if they were made for it, so each has a calibration of its own.
  const signal = isTokenSignal(settings.signal)
    ? undefined
    : [settings.signal, pluginEntry(settings, 'signal', settings.signal)?.hash ?? measuring];
  // The prompt for listed options counts only where it is read, so that stored keys still fit.
  const texts = POSING_PROMPTS.filter((name) => name !== 'listed' || options === 'listed').map(textOf);
  return {
    revision: model.revision,
    file: model.file,
    adapter: model.adapter ?? model.server?.model ?? null,
    weights: model.weights,
    prompt: fingerprint({ texts, system, options, protocol, temperature, topP, thinking, signal }),
  };
}

/** Keeps the user's calibrations in `store`. `readShipped` gives the text of `SHIPPED_CALIBRATIONS`. */
export function calibrationStore(store: Store, readShipped: () => Promise<string>): Calibrations {
  const pathOf = (key: CalibrationKey): string =>
    `calibrations/${fingerprint({ ...key, file: key.file ?? undefined })}.json`;
  const parse = <T>(schema: z.ZodType<T>, text: string, what: string): T =>
    validateVersioned(schema, CALIBRATION_VERSION, parseJson(text, what), what);
  let shipped: Calibration[] | undefined;

  async function own(key: CalibrationKey): Promise<Calibration[]> {
    const file = await store.open(pathOf(key));
    if (!file) return [];
    const text = await readText(file);
    try {
      return [parse(calibrationSchema, text, `The saved calibration ${file.path ?? file.name}`)];
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      throw new UserError(error.code, `${error.message} Calibrate again to replace it, or set τ.`);
    }
  }

  return {
    async find(key, name = '') {
      shipped ??= parse(shippedSchema, await readShipped(), SHIPPED_CALIBRATIONS).calibrations;
      // An older calibration has no file in its key, and only its model's name tells which it was made with.
      const older = key.file ? await own({ ...key, file: undefined }) : [];
      return [
        ...(await own(key)),
        ...older,
        ...shipped.filter((item) => pathOf(item.key) === pathOf(key)),
      ].filter((item) => isSameFile({ ...item.key, name: item.model }, { ...key, name }));
    },
    save: (calibration) =>
      store.write(pathOf(calibration.key), new TextEncoder().encode(JSON.stringify(calibration))),
  };
}
