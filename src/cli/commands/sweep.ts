import type { Command } from 'commander';
import { DEFAULT_WINDOWS } from '../../eval/plans.ts';
import { SWEEP_TABLES } from '../../report/table.ts';
import { DEFAULT_ALPHAS } from '../../steering/grid.ts';
import { addEvaluationOptions, type EvaluationFlags, runEvaluation } from '../evaluation.ts';
import { listOf, numberFlag, parseCount, parseIndex, parseReal, parseShare } from '../flags.ts';
import { parseBudget } from '../report-output.ts';

const parsePercent = numberFlag(
  'a share of the depth from 0% to under 100%',
  (value) => value >= 0 && value < 100,
);

function parseDepth(text: string): number | `${number}%` {
  return text.endsWith('%') ? `${parsePercent(text.slice(0, -1))}%` : parseIndex(text);
}

export function register(program: Command): void {
  const command = program
    .command('sweep')
    .option('--window <list>', `windows (default: ${DEFAULT_WINDOWS})`, listOf(parseCount))
    .option('--tau <list>', 'thresholds (default: spread over the drafts)', listOf(parseReal))
    .option('--layer <list>', 'layers, or shares of the depth (default: 37.5%,50%,62.5%)', listOf(parseDepth))
    .option(
      '--alpha <list>',
      `strengths (default: the model's measured range, or ${DEFAULT_ALPHAS})`,
      listOf(parseReal),
    )
    .option('--think-max <list>', 'close the thinking at each of these numbers of tokens', listOf(parseIndex))
    .option('--confidence <list>', 'close it once belief is above each of these', listOf(parseShare))
    .option('--control-alpha <list>', 'run the sources after the first at these α only', listOf(parseReal))
    .option(
      '--budget <tokens>',
      'the most tokens per question that the chosen setting may cost',
      parseBudget,
    );
  addEvaluationOptions(
    command,
    'the one with a gate (default: utd), or for layer × α several (default: vanilla,wait,steer)',
    SWEEP_TABLES,
  ).action((file: string, flags: EvaluationFlags) => runEvaluation('sweep', file, flags));
}
