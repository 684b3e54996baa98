import { readdir, stat } from 'node:fs/promises';
import path from 'node:path';
import { type Command, Option } from 'commander';
import { UserError } from '../core/errors.ts';
import { commandLineText } from '../core/message.ts';
import type { Question } from '../core/question.ts';
import { onDisk } from '../io/disk.ts';
import { fileSource } from '../io/disk-store.ts';
import { openNodeRepository } from '../io/node-repository.ts';
import {
  BENCHMARKS,
  BUILT_IN_NAME,
  builtInDataset,
  findBenchmark,
  readBenchmark,
} from '../tasks/benchmarks.ts';
import { parseColumns } from '../tasks/datasets/columns.ts';
import {
  ANSWER_FORMS,
  type Dataset,
  DECIMAL_MARKS,
  READABLE_KINDS,
  type ReadOptions,
} from '../tasks/datasets/dataset.ts';
import { joinDatasets, readDataset } from '../tasks/datasets/read.ts';
import { parseShard, sampleOf, type Shard, shardOf } from '../tasks/select.ts';
import { parseCount, parseIndex } from './number-flags.ts';
import { addOptionGroup } from './options.ts';
import { printable } from './print.ts';
import { progressPrinter } from './progress.ts';

export interface DatasetFlags extends Omit<ReadOptions, 'header'> {
  header?: 'yes' | 'no';
  limit?: number;
  seed?: number;
  shard?: Shard;
}

/** `questions` are those of this shard. */
export interface OpenDataset extends Dataset {
  /** The questions that `--limit` keeps, of all shards together. */
  sample: Question[];
  /** How many the file holds. */
  total: number;
}

export const DATASET_HELP = `a file, a folder of files, "${BUILT_IN_NAME}", or a benchmark such as arc-easy:test`;

const DATA_FILE = /^[^.].*\.(jsonl?|[ct]sv|parquet|txt)(\.gz)?$/i;
/** Excel keeps a file that starts with "~$" beside one that is open. */
const WORKBOOK = /^[^.~].*\.xls[xm]$/i;

/** Adds the flags that the command does not have yet. */
export function addDatasetOptions(command: Command): Command {
  const options = [
    new Option('--limit <n>', 'use a seeded sample of this many questions').argParser(parseCount),
    new Option('--seed <n>', 'for everything random (default: 0)').argParser(parseIndex),
    new Option('--shard <i/n>', 'use part i of n, counted from 1').argParser(parseShard),
    new Option(
      '--columns <roles>',
      'by name or number: question=Passage+Item,choices=A+B+C,answer=Key',
    ).argParser(parseColumns),
    new Option('--answer-as <form>', 'how an answer names its option').choices(ANSWER_FORMS),
    new Option('--decimal <mark>', 'of numeric answers').choices(DECIMAL_MARKS),
    new Option('--kind <kind>', 'how the questions are asked and graded').choices(READABLE_KINDS),
    new Option('--header <yes|no>', 'whether a table names its columns').choices(['yes', 'no']),
    new Option('--encoding <name>', 'such as windows-1251'),
    new Option('--sheet <name>', 'of a workbook, by name or number'),
    new Option('--skip-bad-rows', "leave out rows that can't be read, and list them"),
  ];
  addOptionGroup(command, 'Dataset:', options);
  return command;
}

async function readFolder(folder: string, options: ReadOptions): Promise<Dataset> {
  const entries = await onDisk('read', folder, () => readdir(folder));
  const [plain, workbooks] = [DATA_FILE, WORKBOOK].map((pattern) =>
    entries.filter((file) => pattern.test(file) && !/^(licen[cs]e|readme)/i.test(file)).sort(),
  ) as [string[], string[]];
  // A workbook beside CSV files is most often where they came from.
  const [files, left] = plain.length > 0 ? [plain, workbooks] : [workbooks, []];
  if (files.length === 0)
    throw new UserError(
      'bad-input',
      `The folder ${folder} has no JSON, CSV, TSV, Excel, Parquet or text files.`,
    );
  const parts = [];
  for (const file of files)
    parts.push({
      label: file,
      dataset: await readDataset(await fileSource(path.join(folder, file)), options),
    });
  const joined = joinDatasets(path.basename(path.resolve(folder)), parts);
  const read = `Read from the folder: ${files.join(', ')}${left.length > 0 ? `, and not ${left.join(', ')}` : ''}.`;
  return { ...joined, notes: [read, ...joined.notes] };
}

async function readNamed(name: string, options: ReadOptions): Promise<Dataset> {
  const stats = await stat(name).catch(() => undefined);
  if (stats?.isDirectory()) return readFolder(name, options);
  if (stats || /[./\\]/.test(name)) return readDataset(await fileSource(name), options);
  if (name === BUILT_IN_NAME) return builtInDataset();
  const benchmark = findBenchmark(name);
  if (!benchmark) {
    throw new UserError(
      'bad-input',
      `There is no file or benchmark called ${name}. The names are ${[BUILT_IN_NAME, ...BENCHMARKS.keys()].join(', ')}.`,
    );
  }
  const repository = await openNodeRepository(benchmark.repository, { kind: 'dataset' });
  return readBenchmark(benchmark, repository, { ...options, onProgress: progressPrinter() });
}

/** Reads a dataset and picks its questions. What was assumed or left out goes to standard error. */
export async function openDataset(fileOrName: string, flags: DatasetFlags): Promise<OpenDataset> {
  const { columns, answerAs, decimal, kind, encoding, sheet, skipBadRows, longAnswers } = flags;
  const { limit, seed = 0, shard } = flags;
  const header = flags.header && flags.header === 'yes';
  const options = { columns, answerAs, decimal, kind, header, encoding, sheet, skipBadRows, longAnswers };
  const dataset = await readNamed(fileOrName, options);
  for (const note of dataset.notes)
    console.error(printable(`note: ${dataset.name}: ${commandLineText(note)}`));
  const sample = sampleOf(dataset.questions, limit, seed);
  const questions = shardOf(sample, shard);
  if (questions.length === 0)
    console.error(`note: this shard is empty, since there are only ${sample.length} questions.`);
  return { ...dataset, questions, sample, total: dataset.questions.length };
}
