import path from 'node:path';
import type { Command } from 'commander';
import { UserError } from '../../core/errors.ts';
import { diskStore } from '../../io/disk-store.ts';
import { type HostOptions, withNodeHost } from '../../lab/node-host.ts';
import { optionsToResume } from '../../lab/node-logs.ts';
import { type DatasetOptions, openDataset } from '../../lab/node-questions.ts';
import { type GivenSettings, prepareLab } from '../../lab/node-settings.ts';
import { describeTally, PAIRS_FILE, PAIRS_LOG, pairSettingsSchema } from '../../steering/pairs/format.ts';
import { checkPairable, makePairs } from '../../steering/pairs/make.ts';
import { addConcurrencyOption, interruptible } from '../long-job.ts';
import { addModelOptions, addRunCodeOption } from '../model-flags.ts';
import { addDatasetOptions, DATASET_HELP } from '../question-flags.ts';
import { addSettingsOptions } from '../settings-flags.ts';
import { printing, printNote } from '../terminal.ts';

type Flags = HostOptions &
  GivenSettings &
  DatasetOptions & { out: string; concurrency: number; json?: boolean };

async function pairs(file: string, flags: Flags): Promise<void> {
  const { shard, concurrency } = flags;
  const out = path.resolve(flags.out);
  const { name, sample } = await openDataset(file, flags, printing());
  const dataset = { name, questions: sample };
  checkPairable({ dataset, shard });
  const resumed = await optionsToResume(path.join(flags.out, PAIRS_FILE), PAIRS_LOG, flags, printing());
  const given = { ...flags, ...resumed, trigger: 'none' };
  const { tally, stopped } = await withNodeHost(given, async (host) => {
    const lab = await prepareLab(host, given, sample, printing());
    const job = { dataset, shard, settings: lab.settings };
    return interruptible((signal) =>
      makePairs(lab, diskStore(path.dirname(out)), path.basename(out), job, {
        concurrency,
        signal,
        ...printing(),
      }),
    );
  });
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
