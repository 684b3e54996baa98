import path from 'node:path';
import { type Command, Option } from 'commander';
import { isAbort, UserError } from '../core/errors.ts';
import { openNodeRuntime } from '../gpu/runtimes/node.ts';
import { diskStore, fileSource } from '../io/disk-store.ts';
import { cacheFolder } from '../io/node-paths.ts';
import { openNodeRepository } from '../io/node-repository.ts';
import { withOutputFile, type Write } from '../io/output-file.ts';
import { type ModelOptions, openEncoder } from '../lab/node-models.ts';
import { DEFAULT_ENCODER, SMALL_ENCODER } from '../models/bert-checkpoint.ts';
import { PAIRS_FILE } from '../steering/pairs/format.ts';
import { openPairs, type PairsFolder } from '../steering/pairs/pair-set.ts';
import { describeTrigger, type TriggerCard } from '../steering/trigger/card.ts';
import { openTriggerFile } from '../steering/trigger/file.ts';
import { type SplitOptions, trainingData, type TrainingData } from '../steering/trigger/training-data.ts';
import { type FinetuneOptions, finetuneTrigger } from '../training/finetune-trigger.ts';
import { addOptionGroup, numberFlag, parseCount, parseIndex, valueOption } from './flags.ts';
import { interruptible } from './long-job.ts';
import { addRuntimeOptions } from './model-flags.ts';
import { printing, printNote } from './terminal.ts';
import { hardwareOptions, optimizerOptions, parseRate, printingTraining } from './training-flags.ts';

interface TrainTriggerFlags
  extends SplitOptions, FinetuneOptions, Pick<ModelOptions, 'weights' | 'backend' | 'threads'> {
  encoder: string;
  rank?: number;
  finetune?: boolean;
  json?: boolean;
}

const A_TRIGGER = {
  what: 'a trigger',
  check: async (file: string) => openTriggerFile(await fileSource(file)),
};

function pairsFolder(given: string): PairsFolder {
  const place = path.resolve(path.basename(given) === PAIRS_FILE ? path.dirname(given) : given);
  return { store: diskStore(path.dirname(place)), folder: path.basename(place) };
}

async function fit(data: TrainingData, flags: TrainTriggerFlags, write: Write): Promise<TriggerCard> {
  const { weights, backend, threads, rank } = flags;
  const encoder = await openEncoder({ model: flags.encoder, weights, backend, threads }, printing());
  const runtime = await openNodeRuntime(backend, threads);
  // Commands that train nothing start sooner without it.
  const { fitTrigger } = await import('../steering/trigger/fit.ts');
  const options = { runtime, cache: diskStore(cacheFolder()), rank, ...printing() };
  const { card, parts } = await interruptible((signal) =>
    fitTrigger(data, encoder, { ...options, signal }),
  ).finally(encoder.dispose);
  await write(parts);
  return card;
}

async function finetune(data: TrainingData, flags: TrainTriggerFlags): Promise<TriggerCard> {
  const encoder = await openNodeRepository(flags.encoder);
  return interruptible((signal) => finetuneTrigger(data, encoder, flags, printingTraining(signal)));
}

async function trainTrigger(folders: string[], flags: TrainTriggerFlags): Promise<void> {
  const set = await openPairs(folders.map(pairsFolder));
  for (const { text } of set.notes) printNote(text);
  const data = trainingData(set, flags);
  try {
    const card = await withOutputFile(flags.out, A_TRIGGER, (write) =>
      flags.finetune ? finetune(data, flags) : fit(data, flags, write),
    );
    printNote(`Wrote ${flags.out}`);
    console.log(flags.json ? JSON.stringify(card) : describeTrigger(card));
  } catch (error) {
    if (!isAbort(error)) throw error;
    printNote('Stopped. The same command resumes.');
  }
}

/** Adds those that the command does not have yet. */
function addFinetuneOptions(command: Command): Command {
  addOptionGroup(command, 'With --finetune (defaults: docs/training.md):', [
    ...optimizerOptions(),
    valueOption('--head-learning-rate <rate>', 'of the linear maps', parseRate),
    ...hardwareOptions(),
  ]);
  return command;
}

export function registerTrainTrigger(train: Command): void {
  const parseShare = numberFlag(
    'a share above 0 and up to 1, such as 0.4',
    (value) => value > 0 && value <= 1,
  );
  const command = train
    .command('trigger')
    .description('learn to predict Δ from the question')
    .argument('<pairs...>', 'folders that `pairs` wrote: shards, or several datasets')
    .requiredOption('--out <file>', 'the trigger to write, such as arc.safetensors')
    .option('--encoder <model>', `a BERT hub id or folder; ${SMALL_ENCODER} is small`, DEFAULT_ENCODER)
    .addOption(
      new Option(
        '--rank <n>',
        "keep the embeddings' first n principal components, for a smaller file",
      ).argParser(parseCount),
    )
    .option('--share <share>', 'train on this share of the training pairs (default: 1)', parseShare)
    .option('--seed <n>', 'draws the held-out pairs and the share (default: 0)', parseIndex)
    .addOption(
      new Option('--finetune', 'train the encoder too, as the paper does, in PyTorch').conflicts([
        'rank',
        'weights',
        'backend',
      ]),
    )
    .option('--json', "print the trigger's card as JSON");
  const shared = addRuntimeOptions(command).options.length;
  addFinetuneOptions(command).action((folders: string[], flags: TrainTriggerFlags) => {
    const stray = command.options.slice(shared).find((option) => option.attributeName() in flags);
    if (stray && !flags.finetune) throw new UserError('bad-input', `${stray.long} needs --finetune.`);
    return trainTrigger(folders, flags);
  });
}
