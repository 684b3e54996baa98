/** The flags that both PyTorch programs take, and how their progress is shown. */
import { Option } from 'commander';
import { DEVICES } from '../training/hardware.ts';
import type { TrainingMonitor } from '../training/job.ts';
import type { TrainingRecord } from '../training/log.ts';
import { numberFlag, parseCount, parseIndex, parseNonNegative, valueOption } from './flags.ts';
import { progressPrinter, writeStyled } from './terminal.ts';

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
export function printingTraining(signal: AbortSignal): TrainingMonitor {
  return { signal, onProgress: progressPrinter(), onNote: console.error, onRecord: reporter() };
}
