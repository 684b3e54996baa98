/** Runs and watches contestants' processes. Memory and idleness are read from /proc, so only on Linux. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, UserError } from '../src/core/errors.ts';
import { killWithThisProcess } from '../src/grading/code/node-runner.ts';

const WATCH_MS = 100;
const SETTLE_TRIES = 300;

function readProc(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

/** The most resident memory that a process has had, or 0 where that is unknown. */
export function peakBytesOf(pid: number): number {
  return 1024 * Number(/VmHWM:\s*(\d+)/.exec(readProc(pid, 'status'))?.[1] ?? 0);
}

/** In hundredths of a second. */
function cpuTicks(pid: number): number {
  const [user = 0, system = 0] = readProc(pid, 'stat').split(') ').at(-1)!.split(' ').slice(11, 13);
  return Number(user) + Number(system);
}

/** Waits until the processes use no CPU, since a spinning thread would slow the next contestant. */
export async function settle(name: string, pids: number[]): Promise<void> {
  const used = (): number => pids.reduce((sum, pid) => sum + cpuTicks(pid), 0);
  for (let tries = 0; tries < SETTLE_TRIES; tries++) {
    const before = used();
    await sleep(WATCH_MS);
    if (used() - before <= 1) return;
  }
  throw new Error(`${name} keeps using the CPU while idle, so no timing beside it would be fair.`);
}

export interface Finished {
  stdout: string;
  seconds: number;
  peakBytes: number;
}

export async function run(
  [command, ...args]: (string | number)[],
  { cwd, env }: { cwd?: string; env?: NodeJS.ProcessEnv } = {},
): Promise<Finished> {
  const start = performance.now();
  const child = spawn(String(command), args.map(String), {
    cwd,
    env: { ...process.env, ...env },
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  killWithThisProcess(child);
  const failure = (cause: string): UserError =>
    new UserError('backend-unavailable', `${path.basename(String(command))} failed: ${cause}`);
  await once(child, 'spawn').catch((error: unknown) => Promise.reject(failure(messageOf(error))));
  let peakBytes = 0;
  const watch = setInterval(() => (peakBytes = Math.max(peakBytes, peakBytesOf(child.pid!))), WATCH_MS);
  const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  clearInterval(watch);
  if (child.exitCode !== 0) throw failure(stderr.trim().split('\n').slice(-15).join('\n'));
  return { stdout, seconds: (performance.now() - start) / 1000, peakBytes };
}
