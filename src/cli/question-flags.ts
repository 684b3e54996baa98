import { type Command, Option } from 'commander';
import { BUILT_IN_NAME } from '../tasks/benchmarks.ts';
import { parseColumns } from '../tasks/datasets/columns.ts';
import { ANSWER_FORMS, DECIMAL_MARKS, READABLE_KINDS } from '../tasks/datasets/dataset.ts';
import { parseShard } from '../tasks/select.ts';
import { addOptionGroup, parseCount, repeated, seedOption } from './flags.ts';

export const DATASET_HELP = `a file, a folder of files, "${BUILT_IN_NAME}", or a benchmark such as arc-easy:test`;

function headerOption(): Option {
  const option = new Option('--header <yes|no>', 'whether a table names its columns').choices(['yes', 'no']);
  const checked = option.parseArg!;
  return option.argParser((text) => checked<string>(text, '') === 'yes');
}

/** Adds the flags that the command does not have yet. */
export function addDatasetOptions(command: Command): Command {
  const options = [
    new Option('--limit <n>', 'use a seeded sample of this many questions').argParser(parseCount),
    seedOption(),
    new Option('--shard <i/n>', 'use part i of n, counted from 1').argParser(parseShard),
    new Option(
      '--columns <roles>',
      'by name or number: question=Passage+Item,choices=A+B+C,answer=Key',
    ).argParser(parseColumns),
    new Option('--answer-as <form>', 'how an answer names its option').choices(ANSWER_FORMS),
    new Option('--decimal <mark>', 'of numeric answers').choices(DECIMAL_MARKS),
    new Option('--kind <kind>', 'how the questions are asked and graded').choices(READABLE_KINDS),
    headerOption(),
    new Option('--encoding <name>', 'such as windows-1251'),
    new Option('--sheet <name>', 'of a workbook, by name or number'),
    new Option('--skip-bad-rows', "leave out rows that can't be read, and list them"),
  ];
  addOptionGroup(command, 'Dataset:', options);
  return command;
}

export interface QuestionFlags {
  choice?: string[];
  answer?: string;
}

export function addQuestionOptions(command: Command): Command {
  return command
    .option('--choice <text>', 'an option; repeat it for each', repeated)
    .option('--answer <key>', 'the right answer, to grade by: a letter, an option, a number or text');
}
