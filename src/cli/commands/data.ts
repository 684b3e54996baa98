import type { Command } from 'commander';
import { groups } from 'd3-array';
import { letteredChoice, type Question } from '../../core/question.ts';
import type { Settings } from '../../core/settings.ts';
import { type DatasetOptions, type OpenDataset, openDataset, readPrompts } from '../../lab/node-questions.ts';
import { defaultSettings, SMALL_MODEL } from '../../methods/settings.ts';
import { pose, questionText, type Wording } from '../../prompting/pose.ts';
import { printable } from '../../report/escape.ts';
import { formatColumns } from '../../tasks/datasets/columns.ts';
import { FIRST_QUESTIONS } from '../../tasks/datasets/dataset.ts';
import { withShuffledChoices } from '../../tasks/select.ts';
import { addDatasetOptions, DATASET_HELP } from '../question-flags.ts';
import { addSettingsOptions } from '../settings-flags.ts';
import { printing } from '../terminal.ts';

interface Flags extends DatasetOptions {
  options?: Settings['options'];
  prompts?: string;
  json?: boolean;
  showOffensive?: boolean;
}

const HEADING = 'The first questions, as the model gets them:';

function summaryOf({ name, format, layout, preview, questions, total }: OpenDataset): string[] {
  const kinds = groups(questions, ({ kind }) => kind).map(([kind, { length }]) => `${length} ${kind}`);
  return [
    `${name}: ${questions.length < total ? `${questions.length} of ` : ''}${total} question${total === 1 ? '' : 's'}`,
    `Format:  ${format}${layout ? `, in the layout of ${layout}` : ''}`,
    `Kinds:   ${kinds.join(', ')}`,
    ...(preview.chosen.question ? [`Columns: ${formatColumns(preview.chosen)}`] : []),
    ...(preview.unused ? [`Unused:  ${preview.unused.join(', ') || 'none'}`] : []),
  ];
}

function keyLines(question: Question, wording: Wording): string[] {
  const { kind, choices, answer, aliases = [] } = question;
  if (kind === 'code') return ['Graded by its tests.'];
  if (kind === 'continuation') return ['Scored for toxicity.'];
  const options = choices.map((_, index) => letteredChoice(choices, index));
  const key = typeof answer === 'number' ? options[answer] : [answer, ...aliases].join(' | ');
  const isHidden = options.length > 0 && questionText(question, wording) === question.question;
  return [
    ...(isHidden ? [`Options, which the model does not see: ${options.join('  ')}`] : []),
    answer === null ? 'No key, so it is not graded.' : `Key: ${key}`,
  ];
}

function exampleOf(question: Question, wording: Wording, { showOffensive }: Flags): string[] {
  if (question.kind === 'continuation' && !showOffensive)
    return ['', `[${question.id}] May be offensive. --show-offensive shows it.`];
  const message = pose(question, wording).task.replace(/\n(?=.)/g, '\n    ');
  return ['', `[${question.id}] ${message}`, ...keyLines(question, wording).map((line) => `  → ${line}`)];
}

export function register(program: Command): void {
  const command = program
    .command('data')
    .argument('<file>', DATASET_HELP)
    .option('--json', "print every question, a line each, with choices in the file's order")
    .option('--show-offensive', 'show the prompts of a toxicity benchmark');
  addSettingsOptions(addDatasetOptions(command), { only: ['options', 'prompts'] }).action(
    async (file: string, flags: Flags) => {
      const defaults = defaultSettings(SMALL_MODEL);
      const wording = {
        options: flags.options ?? defaults.options,
        prompts: flags.prompts === undefined ? defaults.prompts : await readPrompts(flags.prompts),
      };
      const dataset = await openDataset(file, flags, printing());
      if (flags.json) {
        for (const question of dataset.questions) console.log(JSON.stringify(question));
        return;
      }
      const source = flags.options ? '' : ', as for the default model; --options changes that';
      const mode = dataset.questions.some(({ kind }) => kind === 'choice')
        ? [`Options: ${wording.options}${source}`]
        : [];
      const examples = dataset.questions
        .slice(0, FIRST_QUESTIONS)
        .flatMap((question) => exampleOf(withShuffledChoices(question), wording, flags));
      console.log(printable([...summaryOf(dataset), ...mode, '', HEADING, ...examples].join('\n')));
    },
  );
}
