import path from 'node:path';
import { UserError } from '../core/errors.ts';

export const DEVICES = ['auto', 'cpu', 'cuda', 'mps'] as const;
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
export type HardwareOptions = { [Name in keyof Hardware]?: NonNullable<Hardware[Name]> };

export function hardwareOf(options: HardwareOptions, microBatch: number): Hardware {
  const { accelerateConfig, machineRank = 0 } = options;
  if (machineRank > 0 && !accelerateConfig)
    throw new UserError(
      'bad-input',
      '--machine-rank needs --accelerate-config, which names the first machine.',
    );
  return {
    device: options.device ?? 'auto',
    precision: options.precision ?? 'auto',
    microBatch: options.microBatch ?? microBatch,
    processes: options.processes ?? null,
    threads: options.threads ?? null,
    recompute: options.recompute ?? false,
    accelerateConfig: accelerateConfig ? path.resolve(accelerateConfig) : null,
    machineRank,
    saveEvery: options.saveEvery ?? null,
  };
}
