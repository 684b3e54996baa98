import type { Command } from 'commander';
import { UserError } from '../../core/errors.ts';
import { report } from '../../library/report.ts';
import { GATED_METHODS } from '../../methods/table.ts';
import { TABLES } from '../../report/table.ts';
import { listOf, parseCount, parseReal } from '../flags.ts';
import { addOutputOptions, type OutputFlags, parseBudget, printReport } from '../report-output.ts';
import { printNote } from '../terminal.ts';

interface ReportFlags extends OutputFlags {
  window?: number[];
  tau?: number[];
  budget?: number;
  signal?: string;
  method?: string;
  merge?: string;
  withoutText?: boolean;
}

async function reportLogs(logs: string[], flags: ReportFlags): Promise<void> {
  const { window, tau, budget, signal, method, table, merge, withoutText } = flags;
  if (withoutText && merge === undefined)
    throw new UserError('bad-input', '--without-text needs --merge FILE.');
  if (withoutText && flags.export !== undefined) {
    throw new UserError(
      'bad-input',
      '--export would write the texts that --without-text leaves out. Merge first, then export the merged log.',
    );
  }
  const built = await report(logs, { window, tau, budget, signal, method, table, onNote: printNote });
  if (merge !== undefined) await built.merge(merge, { withoutText });
  await printReport(built, flags);
}

export function register(program: Command): void {
  const command = program
    .command('report')
    .argument('<logs...>', 'shards of one job are merged; other logs stand side by side')
    .option('--signal <name>', 'replay this one of the logged signals')
    .option('--method <name>', `replay this second thought: ${GATED_METHODS.join(', ')}`)
    .option('--window <list>', 'replay these windows', listOf(parseCount))
    .option('--tau <list>', 'replay these thresholds', listOf(parseReal))
    .option('--budget <tokens>', 'choose a setting within this many tokens per question', parseBudget)
    .option('--merge <log>', 'also write the logs as one')
    .option('--without-text', 'leave questions and answers out of the merged log');
  addOutputOptions(command, TABLES).action(reportLogs);
}
