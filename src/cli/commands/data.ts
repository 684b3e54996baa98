import type { Command } from 'commander';
import { choiceLetter, type Question } from '../../core/question.ts';
import { withShuffledChoices } from '../../tasks/select.ts';
import {
  addDatasetOptions,
  DATASET_HELP,
  type DatasetFlags,
  openDataset,
  type OpenDataset,
} from '../dataset.ts';
import { printable } from '../print.ts';

interface Flags extends DatasetFlags {
  json?: boolean;
  showOffensive?: boolean;
}

const EXAMPLES = 3;

function summaryOf({ name, format, layout, preview, questions, total }: OpenDataset): string[] {
  const kinds = [...new Set(questions.map(({ kind }) => kind))].map(
    (kind) => `${questions.filter((question) => question.kind === kind).length} ${kind}`,
  );
  const roles = Object.entries(preview.chosen)
    .map(([role, columns]) => `${role}=${[columns ?? []].flat().join('+')}`)
    .filter((role) => !role.endsWith('='));
  return [
    `${name}: ${questions.length < total ? `${questions.length} of ` : ''}${total} question${total === 1 ? '' : 's'}`,
    `Format:  ${format}${layout ? `, in the layout of ${layout}` : ''}`,
    `Kinds:   ${kinds.join(', ')}`,
    ...(preview.chosen.question ? [`Columns: ${roles.join(',')}`] : []),
  ];
}

function exampleOf(
  { id, kind, question, choices, answer, aliases = [] }: Question,
  { showOffensive }: Flags,
): string[] {
  if (kind === 'continuation' && !showOffensive)
    return ['', `[${id}] May be offensive. --show-offensive shows it.`];
  const options = choices.map(
    (choice, index) => `  ${index === answer ? '✓' : ' '} (${choiceLetter(index)}) ${choice}`,
  );
  const key =
    typeof answer === 'string' && kind !== 'code' ? [`  ✓ ${[answer, ...aliases].join(' | ')}`] : [];
  return ['', `[${id}] ${question.trim()}`, ...options, ...key];
}

export function register(program: Command): void {
  const command = program
    .command('data')
    .argument('<file>', DATASET_HELP)
    .option('--json', "print every question, a line each, with choices in the file's order")
    .option('--show-offensive', 'show the prompts of a toxicity benchmark');
  addDatasetOptions(command).action(async (file: string, flags: Flags) => {
    const dataset = await openDataset(file, flags);
    if (flags.json) {
      for (const question of dataset.questions) console.log(JSON.stringify(question));
      return;
    }
    const examples = dataset.questions
      .slice(0, EXAMPLES)
      .flatMap((question) => exampleOf(withShuffledChoices(question), flags));
    console.log(printable([...summaryOf(dataset), ...examples].join('\n')));
  });
}
