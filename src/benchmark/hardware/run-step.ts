/** Starts a step's process, and stops it when its time is up. */
import { fork } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import type { Findings, StepResult } from './report.ts';
import type { GpuBackend } from './steps.ts';

export interface StepOrder {
  name: string;
  backend: GpuBackend;
  /** For its checkpoint. */
  folder: string;
  software: boolean;
}

export interface StepLimits {
  seconds: number;
  env: NodeJS.ProcessEnv;
  signal?: AbortSignal;
}

const PROGRAM = path.join(import.meta.dirname, `step-process${path.extname(import.meta.filename)}`);
const LOG_CHARACTERS = 2000;

export async function runStep(
  order: StepOrder,
  { seconds, env, signal }: StepLimits,
): Promise<{ result: StepResult; lacks: string[]; output: string }> {
  const start = performance.now();
  const child = fork(PROGRAM, [JSON.stringify(order)], { env, silent: true });
  const findings: Findings = {};
  let output = '';
  child.on('message', (found) => Object.assign(findings, found));
  for (const stream of [child.stdout!, child.stderr!]) stream.on('data', (text) => (output += text));

  // Node 20 may collect an AbortSignal.timeout that only AbortSignal.any holds.
  const limit = new AbortController();
  const timer = setTimeout(() => limit.abort(), 1000 * seconds);
  const stop = signal ? AbortSignal.any([limit.signal, signal]) : limit.signal;
  // A process that is stuck in a driver may outlast even SIGKILL, so its end is not waited for.
  const ending = await once(child, 'close', { signal: stop }).then(
    ([code, killer]) => killer ?? (code === 0 ? undefined : `status ${code}`),
    (error: unknown) => {
      if (!stop.aborted) return String(error);
      child.kill('SIGKILL');
      for (const handle of [child.stdout, child.stderr]) handle?.destroy();
      child.channel?.unref();
      child.unref();
      return undefined;
    },
  );
  clearTimeout(timer);

  const { fault, obstacle, lacks = [], ...found } = findings;
  function outcome(): Pick<StepResult, 'status' | 'reason' | 'log'> {
    const log = output.slice(-LOG_CHARACTERS) || undefined;
    if (fault) return { status: 'failed', reason: fault, log };
    if (obstacle) return { status: 'skipped', reason: obstacle, log };
    if (signal?.aborted) return { status: 'unfinished', reason: 'the check was stopped' };
    if (ending) return { status: 'failed', reason: `its process ended with ${ending}`, log };
    if (child.killed)
      return { status: 'unfinished', reason: `it was stopped after ${Math.round(seconds)} s` };
    return { status: 'passed' };
  }
  const result = { name: order.name, ...outcome(), seconds: (performance.now() - start) / 1000, ...found };
  return { result, lacks, output };
}
