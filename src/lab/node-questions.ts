/** Questions as a user gives them: one typed in, or a file, a folder, a benchmark or an array of them. */
import { readdir, stat } from 'node:fs/promises';
import path from 'node:path';
import { UserError } from '../core/errors.ts';
import { commandLineText } from '../core/message.ts';
import { formatBytes, type Watch } from '../core/progress.ts';
import { choiceLetter, MAX_CHOICES, type Question } from '../core/question.ts';
import type { Settings } from '../core/settings.ts';
import { parseJson } from '../core/validate.ts';
import { parseNumber } from '../grading/answers/numerals.ts';
import { onDisk } from '../io/disk.ts';
import { fileSource } from '../io/disk-store.ts';
import { openNodeRepository } from '../io/node-repository.ts';
import { bytesSource } from '../io/source.ts';
import { checkPrompts } from '../prompting/prompts.ts';
import { printable } from '../report/escape.ts';
import {
  BENCHMARKS,
  BUILT_IN_NAME,
  builtInDataset,
  findBenchmark,
  readBenchmark,
} from '../tasks/benchmarks.ts';
import type { Dataset, ReadOptions } from '../tasks/datasets/dataset.ts';
import { joinDatasets, readDataset } from '../tasks/datasets/read.ts';
import { decodeText } from '../tasks/rows/text.ts';
import { sampleOf, type Shard, shardOf } from '../tasks/select.ts';
import type { Monitor } from './open.ts';

export interface DatasetOptions extends ReadOptions {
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

const DATA_FILE = /^[^.].*\.(jsonl?|[ct]sv|parquet|txt)(\.gz)?$/i;
/** Excel keeps a file that starts with "~$" beside one that is open. */
const WORKBOOK = /^[^.~].*\.xls[xm]$/i;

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

async function readNamed(name: string, options: ReadOptions, watch: Watch): Promise<Dataset> {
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
  const repository = await openNodeRepository(benchmark.repository, {
    kind: 'dataset',
    signal: watch.signal,
  });
  return readBenchmark(benchmark, repository, { ...options, ...watch });
}

/** Rows are read as a file of them would be, so both take the same layouts and get the same checks. */
function readRows(rows: readonly unknown[], options: ReadOptions): Promise<Dataset> {
  return readDataset(bytesSource('questions', new TextEncoder().encode(JSON.stringify(rows))), options);
}

/** Reads a dataset and picks its questions. Its notes tell what was assumed or left out. */
export async function openDataset(
  given: string | readonly unknown[],
  { limit, seed = 0, shard, ...rest }: DatasetOptions,
  monitor: Monitor = {},
): Promise<OpenDataset> {
  // A command passes all its flags, and its `signal` is no AbortSignal.
  const { columns, answerAs, decimal, kind, header, encoding, sheet, skipBadRows, longAnswers } = rest;
  const options = { columns, answerAs, decimal, kind, header, encoding, sheet, skipBadRows, longAnswers };
  const dataset = await (typeof given === 'string'
    ? readNamed(given, options, monitor)
    : readRows(given, options));
  for (const note of dataset.notes)
    monitor.onNote?.(printable(`note: ${dataset.name}: ${commandLineText(note)}`));
  const sample = sampleOf(dataset.questions, limit, seed);
  const questions = shardOf(sample, shard);
  if (questions.length === 0)
    monitor.onNote?.(`note: this shard is empty, since there are only ${sample.length} questions.`);
  return { ...dataset, questions, sample, total: dataset.questions.length };
}

function choiceIndex(choices: string[], key: string): number {
  const letter = /^\(?([a-z])[.)]?$/i.exec(key)?.[1]?.toUpperCase();
  const byLetter = choices.findIndex((_, index) => choiceLetter(index) === letter);
  const index =
    byLetter >= 0 ? byLetter : choices.findIndex((text) => text.trim().toLowerCase() === key.toLowerCase());
  if (index >= 0) return index;
  throw new UserError(
    'bad-input',
    `--answer ${key} is none of the options. Give a letter from A to ${choiceLetter(choices.length - 1)}, or an option's text.`,
  );
}

export function typedQuestion(question: string, choices: string[] = [], answer?: string): Question {
  if (question.trim() === '') throw new UserError('bad-input', 'The question is empty.');
  const base = { id: 'typed', question, choices };
  const key = answer?.trim();
  if (choices.length === 0) {
    if (!key) return { ...base, kind: 'free', answer: null };
    return { ...base, kind: parseNumber(key) === undefined ? 'text' : 'number', answer: key };
  }
  if (choices.length < 2 || choices.length > MAX_CHOICES || choices.some((text) => text.trim() === '')) {
    throw new UserError(
      'bad-input',
      `Give from 2 to ${MAX_CHOICES} options, each with its own --choice and none empty.`,
    );
  }
  return { ...base, kind: 'choice', answer: key ? choiceIndex(choices, key) : null };
}

const MAX_PROMPTS_BYTES = 1e6;

/** The prompts that a user replaces. */
export async function readPrompts(given: Settings['prompts'] | string = {}): Promise<Settings['prompts']> {
  if (typeof given !== 'string') return checkPrompts(given, 'prompts');
  const source = await fileSource(given);
  if (source.size > MAX_PROMPTS_BYTES) {
    throw new UserError(
      'bad-input',
      `${given} is over the limit of ${formatBytes(MAX_PROMPTS_BYTES)} for prompts.`,
    );
  }
  const { text } = decodeText(given, await source.read(0, source.size));
  return checkPrompts(parseJson(text, given), given);
}
