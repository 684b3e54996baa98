import { type Command, Option } from 'commander';
import { UserError } from '../core/errors.ts';
import { formatBytes } from '../core/progress.ts';
import {
  DEFAULT_MAX_TOKENS,
  GRADINGS,
  OPTION_MODES,
  type Settings,
  settingsSchema,
  SOURCES,
} from '../core/settings.ts';
import { parseJson } from '../core/validate.ts';
import { fileSource } from '../io/disk-store.ts';
import type { Lab } from '../methods/lab.ts';
import { resolveSettings } from '../methods/settings.ts';
import { METHOD_NAMES } from '../methods/table.ts';
import { pickShots } from '../prompting/pose.ts';
import { checkPrompts } from '../prompting/prompts.ts';
import { decodeText } from '../tasks/rows/text.ts';
import { SIGNAL_NAMES } from '../utd/signals.ts';
import { PAPER_PRESET } from '../utd/threshold.ts';
import { openDataset } from './dataset.ts';
import { parseCount, parseIndex, parseNonNegative, parseReal } from './number-flags.ts';
import { addOptionGroup, valueOption } from './options.ts';

const MAX_PROMPTS_BYTES = 1e6;
const DEFAULT_SHOTS = 5;

export interface SettingsFlags extends Partial<Omit<Settings, 'version' | 'prompts' | 'shots'>> {
  prompts?: string;
  shots?: number;
  shotsFrom?: string;
  vector?: string;
  trigger?: string;
  encoder?: string;
}
export type SettingName = keyof SettingsFlags;

/** The flags that shape a draft's signal. */
export const DRAFT_SETTINGS: SettingName[] = [
  'maxTokens',
  'temperature',
  'seed',
  'system',
  'prompts',
  'options',
  'protocol',
  'signal',
  'window',
];

function settingOptions(): Record<string, Option[]> {
  const { shape } = settingsSchema;
  const oneOf = (flags: string, help: string, choices: readonly string[]): Option =>
    new Option(flags, help).choices(choices);
  return {
    'Answering:': [
      oneOf('--method <name>', 'default: vanilla', METHOD_NAMES),
      valueOption('--max-tokens <n>', `limit for each phase (default: ${DEFAULT_MAX_TOKENS})`, parseCount),
      valueOption('--temperature <t>', 'sample instead of decoding greedily', parseNonNegative),
      valueOption('--seed <n>', 'for everything random (default: 0)', parseIndex),
      new Option('--system <text>', "system message (default: the chat template's)"),
      new Option('--prompts <file>', 'JSON object of prompt texts to replace (see docs/methods.md)'),
      oneOf(
        '--options <mode>',
        'with letters, as bullets, or not at all (default: listed for models under 1B)',
        OPTION_MODES,
      ),
      oneOf('--grading <rule>', 'by what the text states (default), or by a forced read-out', GRADINGS),
      valueOption(
        '--shots <n>',
        `worked examples for cot (default with --shots-from: ${DEFAULT_SHOTS})`,
        parseIndex,
      ),
      new Option('--shots-from <file>', 'dataset to draw the examples from'),
    ],
    'Deliberation:': [
      oneOf('--protocol <name>', 'trained is for a model tuned on traces', shape.protocol.unwrap().options),
      oneOf('--signal <name>', `measure of uncertainty (default: ${PAPER_PRESET.signal})`, SIGNAL_NAMES),
      valueOption('--window <w>', `tokens in the mean (default: ${PAPER_PRESET.window})`, parseCount),
      valueOption(
        '--tau <τ>',
        `threshold (default: calibrated; the paper's is ${PAPER_PRESET.tau})`,
        parseReal,
      ),
      oneOf('--halt <when>', 'stop the draft where it fires, or let it end', shape.halt.unwrap().options),
    ],
    'Steering:': [
      oneOf('--source <name>', 'where Δ comes from; the last three are controls', SOURCES),
      new Option(
        '--trigger <file>',
        'a trained trigger, or "none" (default: the starter, if the model has one)',
      ),
      new Option('--encoder <folder>', "the trigger's encoder, if it is not on the hub"),
      new Option('--vector <file>', 'GGUF control vector; implies --source vector'),
      valueOption(
        '--layer <m>',
        'zero-based block whose output is steered (default: half the depth)',
        parseIndex,
      ),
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

/** The prompts that a file replaces. */
export async function readPrompts(file: string): Promise<Settings['prompts']> {
  const source = await fileSource(file);
  if (source.size > MAX_PROMPTS_BYTES) {
    throw new UserError(
      'bad-input',
      `${file} is over the limit of ${formatBytes(MAX_PROMPTS_BYTES)} for prompts.`,
    );
  }
  const { text } = decodeText(file, await source.read(0, source.size));
  return checkPrompts(parseJson(text, file), file);
}

/** Reads the files that the flags name. Call it before the model loads, so that a mistake costs no wait. */
export async function readSettingsFlags(
  flags: SettingsFlags,
): Promise<{ ownPrompts: Settings['prompts']; settingsFor(lab: Lab): Settings }> {
  const { shots, shotsFrom } = flags;
  if (shots && !shotsFrom)
    throw new UserError('bad-input', '--shots needs --shots-from FILE to draw examples from.');
  const prompts = flags.prompts === undefined ? {} : await readPrompts(flags.prompts);
  const examples = shotsFrom === undefined ? undefined : (await openDataset(shotsFrom, {})).questions;
  const settingsFor = (lab: Lab): Settings => {
    const settings = resolveSettings({ ...flags, prompts, shots: [] }, lab.engine.info, lab);
    return examples
      ? { ...settings, shots: pickShots(examples, shots ?? DEFAULT_SHOTS, settings) }
      : settings;
  };
  return { ownPrompts: prompts, settingsFor };
}
