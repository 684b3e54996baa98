import path from 'node:path';
import { type Command, Option } from 'commander';
import { UserError } from '../core/errors.ts';
import { reportFigures } from '../report/figures/figures.ts';
import { exportReport, type Format, FORMATS } from '../report/export.ts';
import { TABLE_FORMATS, tableFile, toCsv } from '../report/table-files.ts';
import { runsCsv, TIDY_TABLES, tidyTable } from '../report/tidy.ts';
import type { Report } from '../report/report.ts';
import type { TableId } from '../report/table.ts';
import { diskStore } from '../io/disk-store.ts';
import type { ByteSource } from '../io/source.ts';
import { listOf, oneOf } from './list-flags.ts';
import { numberFlag } from './number-flags.ts';
import { addOptionGroup } from './options.ts';
import { printNote } from './print.ts';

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

function withTables(report: Report, wanted?: TableId[]): Report {
  if (!wanted) return report;
  const ids = new Set(report.tables.map(({ id }) => id));
  const unknown = wanted.find((id) => !ids.has(id));
  if (unknown === undefined)
    return { ...report, tables: report.tables.filter(({ id }) => wanted.includes(id)) };
  throw new UserError('bad-input', `This report has no table "${unknown}". It has ${[...ids].join(', ')}.`);
}

async function writeFigures(report: Report, folder: string, bare?: boolean): Promise<void> {
  const store = diskStore(folder);
  const figures = reportFigures(report, { bare });
  const encoder = new TextEncoder();
  for (const { id, svg, data } of figures) {
    await store.write(`${id}.svg`, encoder.encode(`${svg}\n`));
    await store.write(`${id}.csv`, encoder.encode(toCsv(data)));
    printNote(`Wrote ${path.join(folder, id)}.svg and .csv`);
  }
  if (figures.length === 0) printNote('There is no figure to draw: figures compare finished, graded runs.');
}

/** For each study of a report, its open files. */
type Sources = readonly (readonly ByteSource[])[];

async function writeTidyTables({ studies }: Report, sources: Sources, folder: string): Promise<void> {
  const store = diskStore(folder);
  const logs = studies.map(({ name, study }, at) => ({ name, study, sources: sources[at]! }));
  for (const name of TIDY_TABLES) {
    for (const format of TABLE_FORMATS)
      await store.write(`${name}.${format}`, tableFile(tidyTable(name, logs), format));
    printNote(`Wrote ${path.join(folder, name)}.csv and .parquet`);
  }
}

export async function printReport(report: Report, sources: Sources, flags: OutputFlags): Promise<void> {
  const format = flags.json ? 'json' : flags.format;
  const options = { width: process.stdout.columns || undefined, ids: flags.ids };
  const shown = withTables(report, flags.table);
  if (flags.figures !== undefined) await writeFigures(report, flags.figures, flags.bare);
  process.stdout.write(format === 'runs' ? runsCsv(report) : exportReport(shown, format, options));
  if (flags.export !== undefined) await writeTidyTables(report, sources, flags.export);
}
