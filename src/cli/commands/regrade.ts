import path from 'node:path';
import type { Command } from 'commander';
import { UserError } from '../../core/errors.ts';
import { readStudies } from '../../eval/read.ts';
import { checkRegradable, describeChanges, regrade } from '../../eval/regrade.ts';
import { diskStore } from '../../io/disk-store.ts';
import { type HostOptions, withNodeHost } from '../../lab/node-host.ts';
import { openLogs, refuseOwnInput } from '../../lab/node-logs.ts';
import { addConcurrencyOption, interruptible } from '../long-job.ts';
import { addBackendOptions, addJudgeOptions } from '../model-flags.ts';
import { addPluginOption } from '../settings-flags.ts';
import { printing, printNote } from '../terminal.ts';

interface Flags extends HostOptions {
  out: string;
  concurrency: number;
  grading?: string;
  json?: boolean;
}

async function regradeLogs(logs: string[], flags: Flags): Promise<void> {
  const { out, concurrency, grading } = flags;
  const sources = await openLogs(logs);
  await refuseOwnInput(logs, out);
  const [opened, ...others] = await readStudies(sources, printNote);
  if (others.length > 0)
    throw new UserError(
      'bad-input',
      `regrade takes the logs of one job, and these are of ${others.length + 1}.`,
    );
  checkRegradable(opened!.study);
  const { stopped, changes } = await withNodeHost(flags, async (host) => {
    const options = {
      judge: await host.judge(printing()),
      plugins: host.plugins,
      grading,
      concurrency,
      ...printing(),
    };
    return interruptible((signal) =>
      regrade(opened!, diskStore(path.dirname(out)), path.basename(out), { ...options, signal }),
    );
  });
  if (stopped)
    return printNote(`Stopped. ${out} holds every finished question; the same command resumes it.`);
  console.log(flags.json ? JSON.stringify(changes) : describeChanges(changes).join('\n'));
}

export function register(program: Command): void {
  const command = program
    .command('regrade')
    .argument('<logs...>', 'a log, or the shards of one job; they stay as they are')
    .requiredOption('--out <log>', 'the new log to write, or to resume')
    .option('--grading <name>', "a plug-in's grader (default: text)")
    .option('--json', 'print the counts as JSON');
  addJudgeOptions(addBackendOptions(addConcurrencyOption(addPluginOption(command)))).action(regradeLogs);
}
