/** What a person has chosen, and the settings that follow from it. Whatever is not chosen follows the model. */
import { omit, omitBy, pick } from 'es-toolkit/object';
import { isEqual } from 'es-toolkit/predicate';
import { z } from 'zod';
import { withLayersSettled } from '../../core/layers.ts';
import { isCommit, type ModelInfo } from '../../core/model-info.ts';
import { questionSchema } from '../../core/question.ts';
import { steeringSchema } from '../../core/run.ts';
import { changedSettingsSchema, DELTA_ORIGINS, type Settings, SOURCES } from '../../core/settings.ts';
import { definedIn, isRecord } from '../../core/values.ts';
import type { DeltaFile } from '../../methods/identity.ts';
import { defaultSettings, nameFault, SMALL_MODEL } from '../../methods/settings.ts';
import { methodOf } from '../../methods/table.ts';
import { prebuiltOf } from '../../models/model-id.ts';
import { DEFAULT_PROMPTS, type PromptName } from '../../prompting/prompts.ts';
import { planSchema } from '../../share/link.ts';
import type { ReadOptions } from '../../tasks/datasets/dataset.ts';
import { fitToSignal, signalOf } from '../../utd/signals.ts';
import { PAPER_PRESET } from '../../utd/threshold.ts';

/** The page always has a τ line to draw. */
export type PageSettings = Settings & { tau: number };

/** The token limit of a model that can't think, short enough to watch. The recordings have it too. */
export const PAGE_MAX_TOKENS = 256;

const fileSchema = steeringSchema.shape.file;

const choicesSchema = changedSettingsSchema
  .omit({ version: true, grading: true, plugins: true })
  .extend({
    /** The source that was last chosen among `DELTA_ORIGINS`. A control replaces its Δ. */
    origin: z.enum(DELTA_ORIGINS).optional(),
    trigger: fileSchema,
    vector: fileSchema,
    /** The second source of Δ, whose answer stands beside the steered one. */
    rival: z.object({ source: z.enum(SOURCES), trigger: fileSchema }).optional(),
  })
  .refine((choices) => !nameFault(choices));
export type Choices = z.infer<typeof choicesSchema>;

export const preferencesSchema = z.object({
  question: questionSchema.optional(),
  general: choicesSchema,
  /** The choices that mean nothing to another model, such as its layer and τ. */
  byModel: z.record(z.string(), choicesSchema),
  plan: planSchema.partial(),
  /** By their names in the plan, the lists whose text can't be used. */
  faultyLists: z.record(z.string(), z.string()),
  /** The questions to evaluate: a benchmark by its name, or a file by its hash too. Absent for the built-in ones. */
  data: z
    .object({ name: z.string(), hash: z.string().optional(), options: z.custom<ReadOptions>(isRecord) })
    .optional(),
});
export type Preferences = z.infer<typeof preferencesSchema>;

export const NO_PREFERENCES: Preferences = { general: {}, byModel: {}, plan: {}, faultyLists: {} };

/** The settings in which the first screen's recording departs from its model's defaults. */
export const standInSchema = changedSettingsSchema.pick({
  thinking: true,
  temperature: true,
  maxTokens: true,
  positions: true,
});

/** What a model's calibration and triggers advise. It is remembered while no model is loaded. */
export interface Advice {
  threshold?: { signal: string; tau: number };
  trigger?: DeltaFile;
  /** Present while the recording's model stands in for one that the user has yet to load. */
  standIn?: z.infer<typeof standInSchema>;
}

/** A local model goes by its hash: loose files share one name, and a log has the name of their folder. */
export function ownerOf(model?: ModelInfo): string {
  if (!model) return '';
  return [isCommit(model.revision) ? model.name : model.revision, model.adapter].filter(Boolean).join(' + ');
}

const EVERY_MODELS_OWN = ['tau', 'probe', 'layer', 'layers', 'options', 'protocol', 'thinking'];

function belongsTo(model: ModelInfo | undefined, name: string): boolean {
  return (
    EVERY_MODELS_OWN.includes(name) ||
    name in (model?.defaults ?? {}) ||
    (name === 'maxTokens' && model?.thinking !== undefined)
  );
}

export function choicesFor({ general, byModel }: Preferences, model?: ModelInfo): Choices {
  return { ...omitBy(general, (_, name) => belongsTo(model, name)), ...byModel[ownerOf(model)] };
}

/** Undefined takes a choice back. Another signal has another scale, and so frees every τ. */
export function withChoices(preferences: Preferences, change: Choices, model?: ModelInfo): Preferences {
  const { general, byModel } = preferences;
  const prompts =
    change.prompts &&
    omitBy(
      { ...general.prompts, ...change.prompts },
      (text, name) => text === DEFAULT_PROMPTS[name as PromptName],
    );
  const origin = DELTA_ORIGINS.find((known) => known === change.source);
  const whole = { ...(origin && { origin }), ...change, ...(prompts && { prompts }) } as Choices;
  const part = (isModels: boolean): Choices =>
    omitBy(whole, (_, name) => belongsTo(model, name) !== isModels);
  const freesTau = change.signal !== undefined && change.signal !== (general.signal ?? PAPER_PRESET.signal);
  const kept = Object.fromEntries(
    Object.entries(byModel).map(([owner, own]) => [
      owner,
      freesTau ? definedIn({ ...own, tau: undefined }) : own,
    ]),
  );
  return {
    ...preferences,
    general: definedIn({ ...general, ...part(false) }),
    byModel: omitBy(
      { ...kept, [ownerOf(model)]: definedIn({ ...kept[ownerOf(model)], ...part(true) }) },
      (own) => isEqual(own, {}),
    ) as Preferences['byModel'],
  };
}

/** What was chosen for no model goes to the first that loads, except what is on the stand-in's scale or in its shape. */
export function handedOver(preferences: Preferences, model: ModelInfo): Preferences {
  const { [ownerOf()]: unowned = {}, ...byModel } = preferences.byModel;
  return withChoices({ ...preferences, byModel }, pick(unowned, ['options', 'protocol', 'thinking']), model);
}

/** Choices that can't hold under this model, or beside each other, give way without being forgotten. */
export function settingsFrom(choices: Choices, model: ModelInfo | undefined, advice: Advice): PageSettings {
  const chosen = omit(choices, ['origin', 'trigger', 'vector', 'rival']);
  const defaults = defaultSettings(model ?? SMALL_MODEL, { trigger: advice.trigger }, chosen.thinking);
  const limit = model?.thinking ? defaults.maxTokens : PAGE_MAX_TOKENS;
  // WebLLM can't fork its cache, and would read the whole text again at each checkpoint.
  const belief = !prebuiltOf(model?.name ?? '');
  const settings = {
    ...defaults,
    belief,
    maxTokens: Math.min(limit, model?.contextLength ?? limit),
    ...(chosen.thinking !== 'on' && advice.standIn),
    ...chosen,
  };
  if (model && !model.thinking) delete settings.thinking;
  const thinks = settings.thinking === 'on';
  const advised = advice.threshold?.signal === settings.signal ? advice.threshold.tau : undefined;
  const { gated, steers, endsThinking } = methodOf(settings);
  return withLayersSettled({
    ...fitToSignal(settings),
    ...(!thinks && endsThinking && { method: defaults.method }),
    prompts: { ...DEFAULT_PROMPTS, ...chosen.prompts },
    tau: settings.tau ?? advised ?? signalOf(settings).guessedTau,
    layer: Math.min(settings.layer, (model?.layers ?? Infinity) - 1),
    layers: settings.layers?.filter((layer) => layer < (model?.layers ?? Infinity)),
    ...(gated &&
      steers &&
      settings.positions === 'after-halt' &&
      settings.halt === 'end' && { positions: 'response' }),
    ...(thinks && { protocol: 'prompted' }),
    ...(!thinks && settings.positions === 'thinking' && { positions: 'all' }),
  });
}

/** The preferences whose parts mean nothing apart. */
const WHOLES = ['question', 'data', 'trigger', 'vector', 'probe', 'rival'];

/** Makes in `kept` the changes that lead from `before` to `after`, and leaves what another tab has put there. */
export function withChanges<Value>(kept: Value, before: Value, after: Value, name = ''): Value {
  if (isEqual(before, after)) return kept;
  if (WHOLES.includes(name) || !isRecord(after ?? before)) return after;
  const part = (value: Value, key: string): unknown => (isRecord(value) ? value[key] : undefined);
  const parts = Object.keys(Object.assign({}, kept, before, after)).map((key) => [
    key,
    withChanges(part(kept, key), part(before, key), part(after, key), key),
  ]);
  return definedIn(Object.fromEntries(parts)) as Value;
}
