import type { Command } from 'commander';
import { expandHome } from '../io/node-paths.ts';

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
