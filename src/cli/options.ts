import { type Command, Option } from 'commander';

export const valueOption = (flags: string, help: string, parse: (text: string) => number): Option =>
  new Option(flags, help).argParser(parse);

/** Adds those that the command does not have yet. */
export function addOptionGroup(command: Command, group: string, options: Option[]): void {
  for (const option of options)
    if (!command.options.some(({ long }) => long === option.long)) command.addOption(option.helpGroup(group));
}
