import path from 'node:path';
import type { Command } from 'commander';
import { UserError } from '../../core/errors.ts';
import { mergedLog } from '../../eval/merge.ts';
import { type OpenedStudy, readStudies } from '../../eval/read.ts';
import { buildReport } from '../../report/report.ts';
import { TABLES } from '../../report/table.ts';
import { diskStore } from '../../io/disk-store.ts';
import { listOf } from '../list-flags.ts';
import { openLogs } from '../log-sources.ts';
import { parseCount, parseReal } from '../number-flags.ts';
import { printNote } from '../print.ts';
import { addOutputOptions, type OutputFlags, parseBudget, printReport } from '../report-output.ts';

interface ReportFlags extends OutputFlags {
  window?: number[];
  tau?: number[];
  budget?: number;
  merge?: string;
  withoutText?: boolean;
}

async function writeMerged(opened: OpenedStudy[], out: string, withoutText?: boolean): Promise<void> {
  if (opened.length > 1) {
    throw new UserError(
      'bad-input',
      `--merge takes the shards of one run, and these are of ${opened.length}: ${opened.map(({ study }) => study.files[0]).join(', ')}.`,
    );
  }
  const [store, name] = [diskStore(path.dirname(out)), path.basename(out)];
  const release = await store.lock(name);
  try {
    if (await store.open(name)) throw new UserError('bad-input', `${out} exists. Merge into a new file.`);
    await store.write(name, mergedLog(opened[0]!, withoutText));
  } finally {
    await release();
  }
  printNote(`Wrote ${out}`);
}

async function report(logs: string[], flags: ReportFlags): Promise<void> {
  const { window: windows, tau: taus, budget, merge, withoutText } = flags;
  if (withoutText && merge === undefined)
    throw new UserError('bad-input', '--without-text needs --merge FILE.');
  if (withoutText && flags.export !== undefined) {
    throw new UserError(
      'bad-input',
      '--export would write the texts that --without-text leaves out. Merge first, then export the merged log.',
    );
  }
  const sources = await openLogs(logs);
  const opened = await readStudies(sources, printNote);
  const studies = opened.map(({ study }) => study);
  if ((windows ?? taus) && studies.every(({ drafts }) => drafts.size === 0)) {
    throw new UserError(
      'bad-input',
      '--window and --tau replay drafts, which only always, utd and sweeps log.',
    );
  }
  if (merge !== undefined) await writeMerged(opened, merge, withoutText);
  // A table that spans logs can be asked of one, so that a script need not count them.
  const withOverviews = studies.length > 1 || flags.table !== undefined;
  const built = buildReport(studies, { windows, taus, budget }, withOverviews);
  await printReport(
    built,
    opened.map((log) => log.sources),
    flags,
  );
}

export function register(program: Command): void {
  const command = program
    .command('report')
    .argument('<logs...>', 'shards of one job are merged; other logs stand side by side')
    .option('--window <list>', 'replay these windows', listOf(parseCount))
    .option('--tau <list>', 'replay these thresholds', listOf(parseReal))
    .option('--budget <tokens>', 'choose a setting within this many tokens per question', parseBudget)
    .option('--merge <log>', 'also write the logs as one')
    .option('--without-text', 'leave questions and answers out of the merged log');
  addOutputOptions(command, TABLES).action(report);
}
