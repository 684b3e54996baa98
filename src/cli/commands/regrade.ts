import { stat } from 'node:fs/promises';
import path from 'node:path';
import type { Command } from 'commander';
import { UserError } from '../../core/errors.ts';
import { readStudies } from '../../eval/read.ts';
import { checkRegradable, describeChanges, regrade } from '../../eval/regrade.ts';
import { diskStore } from '../../io/disk-store.ts';
import { addConcurrencyOption } from '../concurrency.ts';
import { addBackendOptions } from '../engine.ts';
import { interruptible } from '../interrupt.ts';
import { addJudgeOptions, type JudgeFlags, openJudge } from '../judge.ts';
import { openLogs } from '../log-sources.ts';
import { printNote } from '../print.ts';
import { progressPrinter } from '../progress.ts';

interface Flags extends JudgeFlags {
  out: string;
  concurrency: number;
  json?: boolean;
}

async function refuseOwnInput(logs: string[], out: string): Promise<void> {
  const target = await stat(out).catch(() => undefined);
  for (const log of logs) {
    const { dev, ino } = await stat(log);
    if (dev === target?.dev && ino === target.ino)
      throw new UserError(
        'bad-input',
        `--out ${out} is the log that is being read. Name a new file: the original is kept.`,
      );
  }
}

async function regradeLogs(logs: string[], flags: Flags): Promise<void> {
  const { out, concurrency } = flags;
  const sources = await openLogs(logs);
  await refuseOwnInput(logs, out);
  const [opened, ...others] = await readStudies(sources, printNote);
  if (others.length > 0)
    throw new UserError(
      'bad-input',
      `regrade takes the logs of one job, and these are of ${others.length + 1}.`,
    );
  checkRegradable(opened!.study);
  const judge = await openJudge(flags);
  const options = { judge, concurrency, onProgress: progressPrinter(), onNote: printNote };
  const { stopped, changes } = await interruptible((signal) =>
    regrade(opened!, diskStore(path.dirname(out)), path.basename(out), { ...options, signal }),
  ).finally(() => judge?.dispose?.());
  if (stopped)
    return printNote(`Stopped. ${out} holds every finished question; the same command resumes it.`);
  console.log(flags.json ? JSON.stringify(changes) : describeChanges(changes).join('\n'));
}

export function register(program: Command): void {
  const command = program
    .command('regrade')
    .argument('<logs...>', 'a log, or the shards of one job; they stay as they are')
    .requiredOption('--out <log>', 'the new log to write, or to resume')
    .option('--json', 'print the counts as JSON');
  addJudgeOptions(addBackendOptions(addConcurrencyOption(command))).action(regradeLogs);
}
