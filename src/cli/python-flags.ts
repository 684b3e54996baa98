/** The flags that both PyTorch programs take. */
import path from 'node:path';
import { Option } from 'commander';
import { UserError } from '../core/errors.ts';
import { numberFlag, parseCount, parseIndex, parseNonNegative } from './number-flags.ts';
import { valueOption } from './options.ts';

const DEVICES = ['auto', 'cpu', 'cuda', 'mps'] as const;
export const PRECISIONS = ['auto', 'f32', 'bf16'] as const;

/** How a job runs. All of it may change between a stop and a resume. */
export interface Hardware {
  device: (typeof DEVICES)[number];
  precision: (typeof PRECISIONS)[number];
  microBatch: number;
  processes: number | null;
  threads: number | null;
  recompute: boolean;
  accelerateConfig: string | null;
  machineRank: number;
  saveEvery: number | null;
}
export type HardwareFlags = { [Name in keyof Hardware]?: NonNullable<Hardware[Name]> };

export const parseRate = numberFlag(
  'a number above 0 and up to 1, such as 2e-5',
  (rate) => rate > 0 && rate <= 1,
);

export function optimizerOptions(): Option[] {
  return [
    valueOption('--epochs <n>', 'passes over the data', parseCount),
    valueOption('--batch <n>', 'examples in a step, on all devices together', parseCount),
    valueOption('--learning-rate <rate>', "AdamW's peak rate", parseRate),
    valueOption('--warmup <steps>', 'before the cosine decay', parseIndex),
    valueOption('--weight-decay <rate>', 'of matrices', parseNonNegative),
    valueOption('--beta1 <β>', "AdamW's", parseNonNegative),
    valueOption('--beta2 <β>', "AdamW's", parseNonNegative),
    valueOption('--seed <n>', 'for everything random (default: 0)', parseIndex),
  ];
}

export function hardwareOptions(): Option[] {
  return [
    new Option('--device <device>', 'default: a GPU if there is one').choices(DEVICES),
    valueOption('--micro-batch <n>', 'examples on a device at once', parseCount),
    new Option('--recompute', 'gradient checkpointing: less memory, more time'),
    valueOption('--processes <n>', 'for DDP (default: one for each GPU)', parseCount),
    valueOption('--threads <n>', 'CPU threads of each process', parseCount),
    valueOption('--save-every <steps>', 'between checkpoints (default: about every 2 minutes)', parseCount),
  ];
}

export function hardwareOf(flags: HardwareFlags, microBatch: number): Hardware {
  const { accelerateConfig, machineRank = 0 } = flags;
  if (machineRank > 0 && !accelerateConfig)
    throw new UserError(
      'bad-input',
      '--machine-rank needs --accelerate-config, which names the first machine.',
    );
  return {
    device: flags.device ?? 'auto',
    precision: flags.precision ?? 'auto',
    microBatch: flags.microBatch ?? microBatch,
    processes: flags.processes ?? null,
    threads: flags.threads ?? null,
    recompute: flags.recompute ?? false,
    accelerateConfig: accelerateConfig ? path.resolve(accelerateConfig) : null,
    machineRank,
    saveEvery: flags.saveEvery ?? null,
  };
}
