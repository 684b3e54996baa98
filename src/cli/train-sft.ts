import { type Command, InvalidArgumentError, Option } from 'commander';
import { isAbort } from '../core/errors.ts';
import { DEFAULT_MODEL } from '../models/catalog.ts';
import { PRECISIONS } from '../training/hardware.ts';
import type { TrainingHistory } from '../training/log.ts';
import { ensurePython } from '../training/python.ts';
import { DEFAULT_SFT_PRESET, LORA_MODULES, SFT_PRESETS, SFT_TARGETS } from '../training/settings.ts';
import { type SftOptions, trainSft } from '../training/sft.ts';
import {
  addOptionGroup,
  parseCount,
  parseIndex,
  parseNonNegative,
  parseShare,
  valueOption,
} from './flags.ts';
import { interruptible } from './long-job.ts';
import { addDatasetOptions } from './question-flags.ts';
import { addSettingsOptions } from './settings-flags.ts';
import { hardwareOptions, optimizerOptions, printingTraining } from './training-flags.ts';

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
  addOptionGroup(command, 'Training (defaults: docs/training.md):', [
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
