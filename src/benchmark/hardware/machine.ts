/** What the hardware check's machine is, and whether it has room for a step. */
import { spawnSync } from 'node:child_process';
import { statfsSync } from 'node:fs';
import { availableParallelism, cpus, release } from 'node:os';
import { formatBytes } from '../../core/progress.ts';
import { machineMemory } from '../../gpu/runtimes/node.ts';
import { parameterCount } from '../../models/architectures/table.ts';
import { sizesOf } from '../../models/needs.ts';
import type { HardwareReport } from './report.ts';
import type { ModelStep } from './steps.ts';

function nvidiaCards(): string[] {
  const query = ['--query-gpu=name,memory.total,driver_version', '--format=csv,noheader'];
  const { status, stdout } = spawnSync('nvidia-smi', query, { encoding: 'utf8', timeout: 10_000 });
  return status === 0 ? stdout.trim().split(/\r?\n/) : [];
}

export function describeMachine(): HardwareReport['machine'] {
  return {
    system: `${process.platform} ${release()} ${process.arch}`,
    node: process.versions.node,
    processor: cpus()[0]?.model ?? 'unknown',
    cores: availableParallelism(),
    memory: machineMemory(),
    gpus: nvidiaCards(),
  };
}

/** The CPU holds the weights beside the device, which may share its memory. */
const COPIES_IN_MEMORY = 2.5;

export const bytesOfStep = ({ config, weights }: ModelStep): number =>
  sizesOf({ parameters: parameterCount(config) }, weights).prepared;

export function lackOfRoom(step: ModelStep, folder: string): string | undefined {
  const { bavail, bsize } = statfsSync(folder);
  const bytes = bytesOfStep(step);
  const lack = (what: string, needed: number, had: number): string | undefined =>
    needed > had
      ? `it needs ${formatBytes(needed)} of ${what}, and there are ${formatBytes(had)}`
      : undefined;
  return lack('memory', COPIES_IN_MEMORY * bytes, machineMemory()) ?? lack('disk', bytes, bavail * bsize);
}
