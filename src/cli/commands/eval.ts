import type { Command } from 'commander';
import { METHOD_NAMES } from '../../methods/table.ts';
import { METHOD_TABLES } from '../../report/table.ts';
import { addEvaluationOptions, type EvaluationFlags, runEvaluation } from '../evaluation.ts';

export function register(program: Command): void {
  const command = program.command('eval');
  addEvaluationOptions(
    command,
    `comma list of ${METHOD_NAMES.join(', ')} (default: vanilla)`,
    METHOD_TABLES,
  ).action((file: string, flags: EvaluationFlags) => runEvaluation('evaluate', file, flags));
}
