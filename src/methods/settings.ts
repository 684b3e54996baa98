import { splitAtClosingTag } from '../core/thinking.ts';
import type { z } from 'zod';
import { READS_LETTERS_FROM } from '../belief/curve.ts';
import type { ThinkingMode } from '../core/chat.ts';
import { UserError } from '../core/errors.ts';
import { checkLayers, layersOf, withLayersSettled } from '../core/layers.ts';
import type { ModelInfo } from '../core/model-info.ts';
import type { Question } from '../core/question.ts';
import {
  GRADINGS,
  MAX_PREFILL_LENGTH,
  METHOD_DEFAULTS,
  type PluginEntry,
  readsTopP,
  type Settings,
  SETTINGS_VERSION,
  settingsSchema,
  withMethodDefaults,
} from '../core/settings.ts';
import { validate } from '../core/validate.ts';
import { definedIn } from '../core/values.ts';
import { DEFAULT_PROMPTS, resolvePrompts } from '../prompting/prompts.ts';
import { fitToSignal, MEASURED_SIGNALS, SIGNAL_NAMES } from '../utd/signals.ts';
import { METHOD_NAMES, methodOf, YIELDING_METHODS } from './table.ts';

/** For a model that the catalog does not know. */
const THINKING_MAX_TOKENS = 4096;

type Shape = Pick<ModelInfo, 'layers' | 'parameters' | 'protocol' | 'thinking' | 'defaults'>;

/** Stands in for the default model where none is loaded. */
export const SMALL_MODEL: Shape = { layers: 32, parameters: 0 };

/** What the settings take from a lab. */
interface Loaded {
  vector?: unknown;
  trigger?: unknown;
  probe?: Settings['probe'];
  plugins?: { entries: PluginEntry[] };
}

export const defaultOptions = ({ parameters }: Pick<Shape, 'parameters'>): Settings['options'] =>
  parameters < READS_LETTERS_FROM ? 'listed' : 'shown';

/** The schema's defaults, with those that depend on the model and the lab. */
export function defaultSettings(
  model: Shape,
  { vector, trigger }: Loaded = {},
  asked?: ThinkingMode,
): Settings {
  // The trained protocol has a thought of its own, in place of a think block.
  const thinking = model.thinking && (asked ?? (model.protocol === 'trained' ? 'off' : model.thinking));
  const { maxTokens = THINKING_MAX_TOKENS, ...advised } = model.defaults ?? {};
  return settingsSchema.parse({
    version: SETTINGS_VERSION,
    prompts: DEFAULT_PROMPTS,
    options: defaultOptions(model),
    grading: 'text',
    protocol: model.protocol,
    source: vector ? 'vector' : trigger ? 'trigger' : 'pair',
    layer: Math.floor(model.layers / 2),
    ...advised,
    ...(thinking && { thinking }),
    ...(thinking === 'on' && { maxTokens }),
  });
}

/** The names that each kind of plug-in entry stands beside. */
export const BUILT_IN_NAMES = { method: METHOD_NAMES, signal: SIGNAL_NAMES, grader: GRADINGS };
/** Of those, the ones that a plug-in may take. */
export const YIELDING_NAMES = { method: YIELDING_METHODS, signal: MEASURED_SIGNALS, grader: [] as string[] };

type Names = Partial<Pick<Settings, 'method' | 'signal' | 'grading' | 'plugins'>>;

/** What is wrong with the method, signal or grader that settings name, if anything. */
export function nameFault({ method, signal, grading, plugins = [] }: Names): string | undefined {
  for (const [kind, name] of [
    ['method', method],
    ['signal', signal],
    ['grader', grading],
  ] as const) {
    const added = plugins.filter((entry) => entry.kind === kind).map((entry) => entry.name);
    const known = [...new Set([...BUILT_IN_NAMES[kind], ...added])];
    if (name !== undefined && !known.includes(name))
      return `No ${kind} is named "${name}". The names are ${known.join(', ')}.`;
  }
  return undefined;
}

/** A schema's check that stored settings, and the `others` that differ from them, name only what they can explain. */
export function checkNames(context: z.RefinementCtx, settings: Settings, others: readonly Names[]): void {
  const fault = [{}, ...others].map((other) => nameFault({ ...settings, ...other })).find(Boolean);
  if (fault) context.addIssue({ code: 'custom', path: ['settings'], message: fault });
}

/** Leaves the plug-in entries that shape these methods' runs. Every signal does, since each token records them all. */
export function withPluginsInUse({ plugins, ...settings }: Settings, methods = [settings.method]): Settings {
  const names = { method: methods, grader: [settings.grading] };
  const used = plugins?.filter(({ kind, name }) => kind === 'signal' || names[kind].includes(name));
  return used?.length ? { ...settings, plugins: used } : settings;
}

/** TruthfulQA's MC1 is defined by the likelihood of options that its replies never see. */
export function defaultGrading(questions: readonly Question[]): string {
  return questions.length > 0 && questions.every(({ kind }) => kind === 'mc1') ? 'forced' : 'text';
}

/** Refuses a text that can't be forced on the model. */
export function checkPrefill(text: string, what = 'The prefill'): void {
  if (text.trim() === '')
    throw new UserError('bad-input', `${what} is empty. Give the words to force, such as “Wait,”.`);
  if (text.length > MAX_PREFILL_LENGTH)
    throw new UserError(
      'bad-input',
      `${what} has ${text.length} characters, and the limit is ${MAX_PREFILL_LENGTH}.`,
    );
}

/** Fills in the defaults, prompt by prompt too, and refuses what is out of range. τ stays null unless given. */
export function resolveSettings(partial: Partial<Settings>, model: Shape, loaded: Loaded = {}): Settings {
  const merged = {
    ...defaultSettings(model, loaded, partial.thinking),
    ...definedIn(partial),
    prompts: resolvePrompts(partial.prompts),
    ...(loaded.probe && !partial.probe && { probe: loaded.probe }),
    ...(loaded.plugins && !partial.plugins && { plugins: loaded.plugins.entries }),
  };
  const fault = nameFault(merged);
  if (fault) throw new UserError('bad-input', fault);
  checkLayers(layersOf(merged), model.layers);
  if (merged.thinking === 'on' && !model.thinking)
    throw new UserError(
      'bad-input',
      'This model can’t think: its chat template has no think block. Choose one that can, such as HuggingFaceTB/SmolLM3-3B.',
    );
  if (merged.thinking === 'on' && merged.protocol === 'trained')
    throw new UserError(
      'bad-input',
      'The trained protocol has a thought of its own, in place of a think block. Turn the thinking off.',
    );
  if (merged.prefill !== undefined) checkPrefill(merged.prefill);
  if (merged.thinking === 'on' && splitAtClosingTag(merged.prefill ?? '')[1] !== undefined)
    throw new UserError(
      'bad-input',
      'A prefill starts the thinking, and can’t close it. Leave the tag out: the method budget with a limit of 0 closes the thinking right after the prefill.',
    );
  const settings = fitToSignal(withLayersSettled(validate(settingsSchema, merged, 'A setting')));
  // Settings that change nothing are left out, so that equal jobs stay equal.
  if (!model.thinking) delete settings.thinking;
  if (!settings.belief) delete settings.belief;
  for (const [name, value] of Object.entries(METHOD_DEFAULTS) as [keyof typeof METHOD_DEFAULTS, unknown][])
    if (settings[name] === value) delete settings[name];
  // A top-p is kept where anything is sampled, which a greedy job must say.
  if (settings.topP && !readsTopP(settings) && methodOf(settings).reads.includes('samples'))
    settings.sampleTemperature ??= withMethodDefaults(settings).sampleTemperature;
  if (!readsTopP(settings)) delete settings.topP;
  return settings;
}
