import path from 'node:path';
import type { Command } from 'commander';
import { UserError } from '../../core/errors.ts';
import { diskStore } from '../../io/disk-store.ts';
import { describeTally, PAIRS_FILE, PAIRS_LOG, pairSettingsSchema } from '../../steering/pairs/format.ts';
import { checkPairable, makePairs } from '../../steering/pairs/make.ts';
import { addRunCodeOption } from '../code-runner.ts';
import { addConcurrencyOption } from '../concurrency.ts';
import { addDatasetOptions, DATASET_HELP, type DatasetFlags, openDataset } from '../dataset.ts';
import { addModelOptions } from '../engine.ts';
import { interruptible } from '../interrupt.ts';
import { type LabFlags, openLab } from '../lab.ts';
import { printNote } from '../print.ts';
import { progressPrinter } from '../progress.ts';
import { flagsToResume } from '../resume.ts';
import { addSettingsOptions } from '../settings-flags.ts';

type Flags = LabFlags & DatasetFlags & { out: string; concurrency: number; json?: boolean };

async function pairs(file: string, flags: Flags): Promise<void> {
  const { shard, concurrency } = flags;
  const out = path.resolve(flags.out);
  const { name, sample } = await openDataset(file, flags);
  const dataset = { name, questions: sample };
  checkPairable({ dataset, shard });
  const resumed = await flagsToResume(path.join(flags.out, PAIRS_FILE), PAIRS_LOG, flags);
  const lab = await openLab({ ...flags, ...resumed, trigger: 'none' }, sample);
  const job = { dataset, shard, settings: lab.settings };
  const options = { concurrency, onProgress: progressPrinter(), onNote: printNote };
  const { tally, stopped } = await interruptible((signal) =>
    makePairs(lab, diskStore(path.dirname(out)), path.basename(out), job, { ...options, signal }),
  ).finally(lab.dispose);
  if (stopped)
    return printNote(`Stopped. ${flags.out} holds every finished pair; the same command resumes it.`);
  if (Object.values(tally.transitions).every((count) => count === 0))
    throw new UserError('bad-input', `No question gave a pair. ${tally.firstFailure}`);
  console.log(flags.json ? JSON.stringify(tally) : describeTally(tally));
}

export function register(program: Command): void {
  const command = program
    .command('pairs')
    .argument('<file>', DATASET_HELP)
    .requiredOption('--out <folder>', 'the folder to write, or to resume')
    .option('--json', 'print the counts as JSON');
  for (const add of [addConcurrencyOption, addDatasetOptions, addModelOptions, addRunCodeOption])
    add(command);
  addSettingsOptions(command, { only: pairSettingsSchema.keyof().options }).action(pairs);
}
