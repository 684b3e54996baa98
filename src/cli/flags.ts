import { type Command, InvalidArgumentError, Option } from 'commander';
import { expandHome } from '../io/node-paths.ts';

/** `Number` alone would read an empty text as 0, and "0x10" as 16. */
const readDecimal = (text: string): number =>
  /^\s*[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?\s*$/i.test(text) ? Number(text) : NaN;

/** A parser for a flag's value. `wanted` completes "Give …". */
export function numberFlag(
  wanted: string,
  accepts: (value: number) => boolean,
  read = readDecimal,
): (text: string) => number {
  return (text) => {
    const value = read(text);
    if (Number.isFinite(value) && accepts(value)) return value;
    throw new InvalidArgumentError(`Give ${wanted}.`);
  };
}

export function wholeFlag(least: number, most: number): (text: string) => number {
  return numberFlag(
    `a whole number ${least > 0 ? `from ${least} ` : 'up '}to ${most}`,
    (value) => Number.isInteger(value) && value >= least && value <= most,
  );
}

export const parseReal = numberFlag('a number, such as 1.5', () => true);
export const parseNonNegative = numberFlag('a number from 0 up', (value) => value >= 0);
export const parseShare = numberFlag('a share from 0 to 1, such as 0.4', (value) => value >= 0 && value <= 1);
export const parseIndex = numberFlag(
  'a whole number from 0 up',
  (value) => Number.isSafeInteger(value) && value >= 0,
);
export const parseCount = numberFlag(
  'a whole number from 1 up',
  (value) => Number.isSafeInteger(value) && value >= 1,
);

/** A parser for a comma list. */
export function listOf<T>(parse: (text: string) => T): (text: string) => T[] {
  return (text) => [...new Set(text.split(',').map((item) => parse(item.trim())))];
}

/** A parser for a flag that may be repeated. */
export const repeated = (text: string, before: string[] = []): string[] => [...before, text];

export function oneOf<T extends string>(choices: readonly T[]): (text: string) => T {
  return (text) => {
    if (choices.includes(text as T)) return text as T;
    throw new InvalidArgumentError(`Choose from ${choices.join(', ')}.`);
  };
}

export const valueOption = (flags: string, help: string, parse: (text: string) => number): Option =>
  new Option(flags, help).argParser(parse);

export const seedOption = (): Option =>
  valueOption('--seed <n>', 'for everything random (default: 0)', parseIndex);

/** Adds those that the command does not have yet. */
export function addOptionGroup(command: Command, group: string, options: Option[]): void {
  for (const option of options)
    if (!command.options.some(({ long }) => long === option.long)) command.addOption(option.helpGroup(group));
}

/** What the help calls a path. A model may be a hub id instead, and is left to `openNodeRepository`. */
const PATH_WORDS = ['file', 'folder', 'log', 'logs', 'pairs'];

const expanded = (value: string | string[]): string | string[] =>
  Array.isArray(value) ? value.map(expandHome) : expandHome(value);

/** A shell leaves `~` as it is in quotes, and in `--out=~/log`. */
export function expandPaths(command: Command): void {
  for (const option of command.options) {
    const name = option.attributeName();
    const value = command.getOptionValue(name) as string | string[] | undefined;
    if (value && PATH_WORDS.some((word) => option.flags.endsWith(`<${word}>`)))
      command.setOptionValueWithSource(name, expanded(value), command.getOptionValueSource(name));
  }
  for (const [at, argument] of command.registeredArguments.entries()) {
    const value = command.processedArgs[at] as string | string[] | undefined;
    if (value && PATH_WORDS.includes(argument.name())) command.processedArgs[at] = expanded(value);
  }
}
