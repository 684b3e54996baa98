import { type Command, InvalidArgumentError, Option } from 'commander';
import { THINKING_MODES } from '../core/chat.ts';
import {
  DEFAULT_MAX_TOKENS,
  GRADINGS,
  MAX_SAMPLES,
  MAX_WAITS,
  METHOD_DEFAULTS,
  OPTION_MODES,
  SAMPLING_TEMPERATURE,
  settingsSchema,
  SOURCES,
} from '../core/settings.ts';
import { messageOf } from '../core/errors.ts';
import { parseLayers } from '../core/layers.ts';
import type { GivenSettings } from '../lab/node-settings.ts';
import { METHOD_NAMES } from '../methods/table.ts';
import { DEFAULT_SHOTS } from '../prompting/pose.ts';
import { MEASURED_SIGNALS, SIGNAL_NAMES } from '../utd/signals.ts';
import { PAPER_PRESET } from '../utd/threshold.ts';
import {
  addOptionGroup,
  listOf,
  numberFlag,
  oneOf as nameAmong,
  parseCount,
  parseIndex,
  parseNonNegative,
  parseReal,
  parseShare,
  repeated,
  seedOption,
  valueOption,
  wholeFlag,
} from './flags.ts';

type SettingName = keyof GivenSettings;

export const SIGNAL_SETTINGS: SettingName[] = ['samples', 'sampleTemperature', 'selfCheck', 'probe'];

/** The flags that shape a draft's signal. */
export const DRAFT_SETTINGS: SettingName[] = [
  'maxTokens',
  'temperature',
  'topP',
  'thinking',
  'seed',
  'system',
  'prompts',
  'options',
  'protocol',
  'signal',
  'window',
  ...SIGNAL_SETTINGS,
];

/** With a plug-in, the names are known only once it has loaded, and are checked then. */
export const hasPlugins = process.argv.some((word) => /^--plugin(=|$)/.test(word));

export function addPluginOption(command: Command): Command {
  const option = new Option(
    '--plugin <file>',
    'a module with methods, signals or graders; may be repeated (see docs/how-to/add-a-method.md)',
  );
  option.attributeName = () => 'plugins';
  return command.addOption(option.argParser(repeated));
}

export function addProbeLayerOption(command: Command): Command {
  return command.option(
    '--probe-layer <m>',
    'the layer that a probe is fitted to (default: ⅔ of the depth)',
    parseIndex,
  );
}

export const parseSignals = (text: string): string[] =>
  text === 'all' ? MEASURED_SIGNALS : listOf(nameAmong(MEASURED_SIGNALS))(text);

export const layersOption = (help: string): Option =>
  new Option('--layers <list>', help).argParser((text) => {
    try {
      return parseLayers(text);
    } catch (error) {
      throw new InvalidArgumentError(messageOf(error));
    }
  });

function settingOptions(): Record<string, Option[]> {
  const { shape } = settingsSchema;
  const oneOf = (flags: string, help: string, choices: readonly string[]): Option =>
    new Option(flags, help).choices(choices);
  const named: typeof oneOf = hasPlugins ? (flags, help) => new Option(flags, help) : oneOf;
  return {
    'Answering:': [
      named('--method <name>', 'default: vanilla', METHOD_NAMES),
      valueOption(
        '--max-tokens <n>',
        `limit for each phase (default: ${DEFAULT_MAX_TOKENS}, and more for thinking)`,
        parseCount,
      ),
      valueOption('--temperature <t>', 'sample instead of decoding greedily', parseNonNegative),
      valueOption(
        '--top-p <p>',
        'sample among the likeliest tokens that hold this share',
        numberFlag('a share above 0, up to 1', (value) => value > 0 && value <= 1),
      ),
      oneOf('--thinking <mode>', "for a model that can think (default: its template's)", THINKING_MODES),
      seedOption(),
      new Option('--system <text>', "system message (default: the chat template's)"),
      new Option('--prefill <text>', 'force the start of the first reply'),
      new Option('--belief', 'read what the model would answer at each sentence (see docs/methods.md)'),
      new Option('--prompts <file>', 'JSON object of prompt texts to replace (see docs/methods.md)'),
      oneOf(
        '--options <mode>',
        'with letters, as bullets, or not at all (default: listed for models under 1B)',
        OPTION_MODES,
      ),
      named('--grading <rule>', 'by what the text states (default), or by a forced read-out', GRADINGS),
      valueOption(
        '--shots <n>',
        `worked examples for cot (default with --shots-from: ${DEFAULT_SHOTS})`,
        parseIndex,
      ),
      new Option('--shots-from <file>', 'dataset to draw the examples from'),
    ],
    'Deliberation:': [
      oneOf('--protocol <name>', 'trained is for a model tuned on traces', shape.protocol.unwrap().options),
      named('--signal <name>', `measure of uncertainty (default: ${PAPER_PRESET.signal})`, SIGNAL_NAMES),
      valueOption('--window <w>', `tokens in the mean (default: ${PAPER_PRESET.window})`, parseCount),
      valueOption(
        '--tau <τ>',
        `threshold (default: calibrated; the paper's is ${PAPER_PRESET.tau})`,
        parseReal,
      ),
      oneOf('--halt <when>', 'stop the draft where it fires, or let it end', shape.halt.unwrap().options),
    ],
    'Samples and signals:': [
      valueOption(
        '--samples <n>',
        `of a vote, and of agreement (default: ${METHOD_DEFAULTS.samples})`,
        wholeFlag(1, MAX_SAMPLES),
      ),
      valueOption(
        '--sample-temperature <t>',
        `of those samples alone (default: --temperature, or ${SAMPLING_TEMPERATURE})`,
        parseNonNegative,
      ),
      new Option('--self-check <text>', 'the question that p-true asks about a draft'),
      new Option('--probe <file>', 'a saved probe, for --signal probe'),
    ],
    'Ending the thinking:': [
      valueOption(
        '--think-max <n>',
        'budget closes the thinking at this many tokens (default: ¾ of --max-tokens)',
        parseIndex,
      ),
      valueOption(
        '--waits <n>',
        'budget replaces this many attempts to close it by “Wait” (default: 0)',
        wholeFlag(0, MAX_WAITS),
      ),
      valueOption(
        '--confidence <p>',
        `early-exit closes it once belief is above this (default: ${METHOD_DEFAULTS.confidence})`,
        parseShare,
      ),
    ],
    'Steering:': [
      oneOf('--source <name>', 'where Δ comes from; the last three are controls', SOURCES),
      new Option(
        '--trigger <file>',
        'a trained trigger, or "none" (default: the starter, if the model has one)',
      ),
      new Option('--encoder <folder>', "the trigger's encoder, if it is not on the hub"),
      new Option('--vector <file>', 'control vector, as GGUF, safetensors or .npy; implies --source vector'),
      valueOption(
        '--layer <m>',
        'zero-based block whose output is steered (default: half the depth)',
        parseIndex,
      ),
      layersOption('steer several together, each with its own direction: 10-14, 10,12 or all'),
      valueOption('--alpha <α>', 'strength (default: 1)', parseReal),
      oneOf('--positions <which>', 'tokens to steer (default: all)', shape.positions.unwrap().options),
      oneOf('--pool <how>', "over a pair's answer tokens (default: mean)", shape.pool.unwrap().options),
    ],
  };
}

/** Adds the shared flags that the command does not have yet: all, or `only` some. */
export function addSettingsOptions(command: Command, { only }: { only?: SettingName[] } = {}): Command {
  const isWanted = (option: Option): boolean => only?.includes(option.attributeName() as SettingName) ?? true;
  for (const [group, options] of Object.entries(settingOptions()))
    addOptionGroup(command, group, options.filter(isWanted));
  return command;
}
