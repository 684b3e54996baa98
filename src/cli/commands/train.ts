import path from 'node:path';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { isAbort, UserError } from '../../core/errors.ts';
import { openNodeRuntime } from '../../gpu/runtimes/node.ts';
import { diskStore, fileSource } from '../../io/disk-store.ts';
import { cacheFolder } from '../../io/node-paths.ts';
import { openNodeRepository } from '../../io/node-repository.ts';
import { withOutputFile, type Write } from '../../io/output-file.ts';
import { type ModelOptions, openEncoder } from '../../lab/node-models.ts';
import { DEFAULT_ENCODER, SMALL_ENCODER } from '../../models/bert-checkpoint.ts';
import { DEFAULT_MODEL } from '../../models/catalog.ts';
import { PAIRS_FILE } from '../../steering/pairs/format.ts';
import { openPairs, type PairsFolder } from '../../steering/pairs/pair-set.ts';
import { describeTrigger, type TriggerCard } from '../../steering/trigger/card.ts';
import { openTriggerFile } from '../../steering/trigger/file.ts';
import { type SplitOptions, trainingData, type TrainingData } from '../../steering/trigger/training-data.ts';
import { type FinetuneOptions, finetuneTrigger } from '../../training/finetune-trigger.ts';
import type { TrainingMonitor } from '../../training/job.ts';
import type { TrainingHistory, TrainingRecord } from '../../training/log.ts';
import { ensurePython } from '../../training/python.ts';
import {
  DEFAULT_SFT_PRESET,
  DEVICES,
  LORA_MODULES,
  PRECISIONS,
  SFT_PRESETS,
  SFT_TARGETS,
} from '../../training/settings.ts';
import { type SftOptions, trainSft } from '../../training/sft.ts';
import {
  addOptionGroup,
  numberFlag,
  parseCount,
  parseIndex,
  parseNonNegative,
  parseShare,
  seedOption,
  valueOption,
} from '../flags.ts';
import { interruptible } from '../long-job.ts';
import { addRuntimeOptions } from '../model-flags.ts';
import { addDatasetOptions } from '../question-flags.ts';
import { addSettingsOptions } from '../settings-flags.ts';
import { printing, printNote, progressPrinter, writeStyled } from '../terminal.ts';

const parseRate = numberFlag('a number above 0 and up to 1, such as 2e-5', (rate) => rate > 0 && rate <= 1);

function optimizerOptions(): Option[] {
  return [
    valueOption('--epochs <n>', 'passes over the data', parseCount),
    valueOption('--batch <n>', 'examples in a step, on all devices together', parseCount),
    valueOption('--learning-rate <rate>', "AdamW's peak rate", parseRate),
    valueOption('--warmup <steps>', 'before the cosine decay', parseIndex),
    valueOption('--weight-decay <rate>', 'of matrices', parseNonNegative),
    valueOption('--beta1 <β>', "AdamW's", parseNonNegative),
    valueOption('--beta2 <β>', "AdamW's", parseNonNegative),
    seedOption(),
  ];
}

function hardwareOptions(): Option[] {
  return [
    new Option('--device <device>', 'default: a GPU if there is one').choices(DEVICES),
    valueOption('--micro-batch <n>', 'examples on a device at once', parseCount),
    new Option('--recompute', 'gradient checkpointing: less memory, more time'),
    valueOption('--processes <n>', 'for DDP (default: one for each GPU)', parseCount),
    valueOption('--threads <n>', 'CPU threads of each process', parseCount),
    valueOption('--save-every <steps>', 'between checkpoints (default: about every 2 minutes)', parseCount),
  ];
}

function reporter(): (record: TrainingRecord) => void {
  const show = progressPrinter();
  const note = (text: string): void => {
    if (process.stderr.isTTY) writeStyled(process.stderr, '\r\x1b[K');
    console.error(text);
  };
  let total = 0;
  return (record) => {
    if (record.event === 'start') {
      const { step, steps, processes, device, precision } = record;
      total = steps;
      note(
        `${step > 0 ? `Resuming after step ${step} of` : 'Training for'} ${steps} steps on ${processes} × ${device}, in ${precision}.`,
      );
    } else if (record.event === 'held-out') {
      const parts = Object.entries(record.parts).map(([name, loss]) => `${name} ${loss.toFixed(3)}`);
      note(
        `Held-out loss at step ${record.step}: ${record.loss.toFixed(3)}${parts.length > 1 ? ` (${parts.join(', ')})` : ''}`,
      );
    }
    if (record.event === 'start' || record.event === 'step')
      show({ label: 'Step', unit: 'items', done: record.step, total });
  };
}

/** Its notes keep their line breaks. */
function printingTraining(signal: AbortSignal): TrainingMonitor {
  return { signal, onProgress: progressPrinter(), onNote: console.error, onRecord: reporter() };
}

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
  const { fitTrigger } = await import('../../steering/trigger/fit.ts');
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
  addOptionGroup(command, 'With --finetune (defaults: docs/how-to/train.md):', [
    ...optimizerOptions(),
    valueOption('--head-learning-rate <rate>', 'of the linear maps', parseRate),
    ...hardwareOptions(),
  ]);
  return command;
}

function registerTrainTrigger(train: Command): void {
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
    .option('--rank <n>', "keep the embeddings' first n principal components, for a smaller file", parseCount)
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

function parseModules(text: string): string[] {
  const names = text.split(',').map((name) => name.trim());
  if (names.every((name) => LORA_MODULES.some((known) => known === name)))
    return LORA_MODULES.filter((known) => names.includes(known));
  throw new InvalidArgumentError(`Give some of ${LORA_MODULES.join(',')}.`);
}

function print(
  { header, train, heldOut }: TrainingHistory,
  { out, full, json }: SftOptions & { json?: boolean },
): void {
  const [before, after] = [heldOut[0], heldOut.at(-1)].map(
    (point) => point && { loss: point.loss, parts: point.parts },
  );
  if (json) {
    const { train: trained, heldOut: held, tooLong } = header.data;
    const counts = { steps: train.length, trained, heldOut: held, tooLong };
    return console.log(JSON.stringify({ out, ...counts, before: before ?? null, after: after ?? null }));
  }
  if (before && after) {
    const line = (name: string, from: number, to: number): string =>
      `  ${name.padEnd(9)}${from.toFixed(3)} → ${to.toFixed(3)}`;
    const parts = header.parts.length > 1 ? header.parts : [];
    console.log(`Loss on ${header.data.heldOut} held-out examples, in nats per token:`);
    for (const part of parts) console.log(line(part, before.parts[part]!, after.parts[part]!));
    console.log(line('all', before.loss, after.loss));
  }
  console.log(`Saved in ${out}. Run it with ${full ? '--model' : '--adapter'} ${out}`);
}

/** Adds `sft` and `setup` to `train`. */
export function registerSft(train: Command): void {
  const command = train
    .command('sft')
    .description('fine-tune a model on traces, or on the answers of a dataset')
    .argument('<file>', 'traces; or, with --target answer, any dataset')
    .requiredOption('--out <folder>', 'for the result, its log and checkpoints; the same command resumes')
    .option('--model <model>', 'a hub id or a folder', DEFAULT_MODEL)
    .option('--revision <revision>', "the hub model's commit, branch or tag")
    .option('--json', 'print JSON');
  addOptionGroup(command, 'Training (defaults: docs/how-to/train.md):', [
    new Option('--preset <name>', `default: ${DEFAULT_SFT_PRESET}`).choices(Object.keys(SFT_PRESETS)),
    new Option('--target <what>', 'the whole trace (default), or the answer alone').choices(SFT_TARGETS),
    new Option('--full', 'train all weights instead of a LoRA adapter'),
    valueOption('--rank <r>', "the adapter's", parseCount),
    valueOption('--lora-alpha <α>', 'the adapter is scaled by α ÷ rank', parseNonNegative),
    new Option('--modules <names>', 'that get an adapter, such as q_proj,v_proj').argParser(parseModules),
    ...optimizerOptions(),
    valueOption('--max-length <tokens>', 'longer examples are counted and skipped', parseCount),
    valueOption('--cut-drafts <share>', 'of the drafts to halt at a random token', parseShare),
    new Option('--review <file>', 'leave out the traces that this review rejects'),
    valueOption('--validation-share <share>', 'to hold out, where the file names no split', parseShare),
    valueOption('--limit <n>', 'the first n traces, or a seeded sample of n questions', parseCount),
  ]);
  addOptionGroup(command, 'Hardware:', [
    ...hardwareOptions(),
    new Option('--precision <type>', 'default: bf16 where it is native').choices(PRECISIONS),
    new Option('--accelerate-config <file>', 'from `accelerate config`: FSDP, or many machines'),
    valueOption('--machine-rank <n>', 'this machine, counted from 0', parseIndex),
  ]);
  addSettingsOptions(command, { only: ['system', 'prompts', 'options'] });
  addDatasetOptions(command).action(async (file: string, flags: SftOptions) => {
    try {
      print(await interruptible((signal) => trainSft(file, flags, printingTraining(signal))), flags);
    } catch (error) {
      if (!isAbort(error)) throw error;
      process.exitCode ||= 1;
      console.error('Stopped. The same command resumes from the last checkpoint.');
    }
  });

  train
    .command('setup')
    .description('set up Python and PyTorch ahead of a job, and print the interpreter')
    .action(async () => console.log(await ensurePython({ onNote: console.error })));
}

export function register(program: Command): void {
  const train = program.command('train');
  registerTrainTrigger(train);
  registerSft(train);
}
