import { type Command, Option } from 'commander';
import type { Report } from '../library/types.ts';
import { type Format, FORMATS } from '../report/export.ts';
import type { TableId } from '../report/table.ts';
import { addOptionGroup, listOf, numberFlag, oneOf } from './flags.ts';

export interface OutputFlags {
  format: Format | 'runs';
  json?: boolean;
  ids?: boolean;
  table?: TableId[];
  figures?: string;
  bare?: boolean;
  export?: string;
}

export const parseBudget = numberFlag('a number of tokens above 0', (value) => value > 0);

/** `tables` are those that the command can make, so that another name is refused before any work. */
export function addOutputOptions(command: Command, tables: readonly TableId[]): Command {
  const options = [
    new Option('--format <format>', '"runs" is a CSV with a line for each run')
      .choices([...FORMATS, 'runs'])
      .default('text'),
    new Option('--json', 'the same as --format json').conflicts('format'),
    new Option('--ids', 'in JSON, list the questions behind each figure'),
    new Option('--table <ids>', 'only these tables, such as results,reflection').argParser(
      listOf(oneOf(tables)),
    ),
    new Option('--figures <folder>', 'write each figure as SVG, with its data as CSV'),
    new Option('--bare', 'leave titles and captions out of the figures'),
    new Option('--export <folder>', 'write every run and every token, as CSV and Parquet'),
  ];
  addOptionGroup(command, 'Report:', options);
  return command;
}

export async function printReport(report: Report, flags: OutputFlags): Promise<void> {
  const { ids, bare } = flags;
  if (flags.figures !== undefined) await report.writeFigures(flags.figures, { bare });
  const width = process.stdout.columns || undefined;
  process.stdout.write(report.format(flags.json ? 'json' : flags.format, { width, ids }));
  if (flags.export !== undefined) await report.export(flags.export);
}
