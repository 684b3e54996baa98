import { UserError } from '../core/errors.ts';
import type { ModelInfo } from '../core/model-info.ts';
import type { Question } from '../core/question.ts';
import {
  type Grading,
  type Method,
  type Settings,
  SETTINGS_VERSION,
  settingsSchema,
} from '../core/settings.ts';
import { validate } from '../core/validate.ts';
import { definedIn } from '../core/values.ts';
import { DEFAULT_PROMPTS, resolvePrompts } from '../prompting/prompts.ts';
import { PAPER_PRESET } from '../utd/window.ts';

export const DEFAULT_MAX_TOKENS = 512;
/** Smaller models are at chance with letters, and seldom name an option that they were not shown. */
const READS_LETTERS_FROM = 1e9;

export interface MethodInfo {
  label: string;
  description: string;
  /** Whether it reads w and τ. */
  gated: boolean;
  /** Whether it reads layer, α and the source of Δ. */
  steers: boolean;
}

function method(label: string, description: string, uses: Partial<MethodInfo> = {}): MethodInfo {
  return { label, description, gated: false, steers: false, ...uses };
}

export const METHOD_INFO: Record<Method, MethodInfo> = {
  vanilla: method('Vanilla', 'Answers once.'),
  cot: method('Chain of thought', 'Answers once, prompted to go step by step.'),
  wait: method('“Wait,”', 'Answers, then goes on in a second turn that must start with “Wait,”.'),
  reflect: method('Reflect', 'Answers, then reviews that answer in a new conversation.'),
  always: method('Always deliberate', 'Drafts, critiques and refines, every time.'),
  utd: method('UTD', 'Drafts, then critiques and refines only if uncertainty crosses τ.', { gated: true }),
  steer: method('Steer', 'Answers once, with α·Δ added at one layer.', { steers: true }),
  'utd-steer': method(
    'UTD + steer',
    'Drafts, then answers again with steering only if uncertainty crosses τ.',
    {
      gated: true,
      steers: true,
    },
  ),
};

type Shape = Pick<ModelInfo, 'layers' | 'parameters' | 'protocol'>;

/** Stands in for the default model where none is loaded. */
export const SMALL_MODEL: Shape = { layers: 32, parameters: 0 };

/** The sources of Δ that are loaded. A `Lab` will do. */
interface Loaded {
  vector?: unknown;
  trigger?: unknown;
}

export function defaultSettings(model: Shape, { vector, trigger }: Loaded = {}): Settings {
  return {
    version: SETTINGS_VERSION,
    method: 'vanilla',
    maxTokens: DEFAULT_MAX_TOKENS,
    temperature: 0,
    seed: 0,
    system: null,
    prompts: DEFAULT_PROMPTS,
    shots: [],
    options: model.parameters < READS_LETTERS_FROM ? 'listed' : 'shown',
    grading: 'text',
    protocol: model.protocol ?? 'prompted',
    signal: PAPER_PRESET.signal,
    window: PAPER_PRESET.window,
    tau: null,
    halt: 'now',
    source: vector ? 'vector' : trigger ? 'trigger' : 'pair',
    pool: 'mean',
    layer: Math.floor(model.layers / 2),
    alpha: 1,
    positions: 'all',
  };
}

/** TruthfulQA's MC1 is defined by the likelihood of options that its replies never see. */
export function defaultGrading(questions: readonly Question[]): Grading {
  return questions.length > 0 && questions.every(({ kind }) => kind === 'mc1') ? 'forced' : 'text';
}

/** Fills in the defaults, prompt by prompt too, and refuses what is out of range. τ stays null unless given. */
export function resolveSettings(partial: Partial<Settings>, model: Shape, loaded: Loaded = {}): Settings {
  const merged = {
    ...defaultSettings(model, loaded),
    ...definedIn(partial),
    prompts: resolvePrompts(partial.prompts),
  };
  if (!(Number.isInteger(merged.layer) && merged.layer >= 0 && merged.layer < model.layers)) {
    throw new UserError(
      'bad-input',
      `Layer ${merged.layer} is out of range: this model has layers 0 to ${model.layers - 1}.`,
    );
  }
  return validate(settingsSchema, merged, 'A setting');
}
