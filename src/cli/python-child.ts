import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { killWithThisProcess } from '../grading/code/node-runner.ts';

const KEPT_LINES = 60;

export interface ChildOptions {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  /** Aborting sends SIGTERM. */
  signal?: AbortSignal;
  /** Gets each line of both outputs, and says whether it has used it up. */
  onLine?: (line: string) => boolean;
}

export interface Ending {
  ok: boolean;
  /** The signal that ended it, if any. */
  signal: NodeJS.Signals | null;
  /** Its last lines, or why it could not start. */
  output: string;
}

/** Runs a program that Ctrl-C does not reach, and that can't outlive this process. */
export async function runChild(
  [command, ...args]: readonly string[],
  { cwd, env, signal, onLine }: ChildOptions = {},
): Promise<Ending> {
  signal?.throwIfAborted();
  const child = spawn(command!, args, {
    cwd,
    env: { ...process.env, ...env },
    detached: true,
    windowsHide: true,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  killWithThisProcess(child);
  const lines: string[] = [];
  for (const input of [child.stdout, child.stderr]) {
    createInterface({ input }).on('line', (line) => {
      if (line.trim() === '' || onLine?.(line)) return;
      if (lines.push(line) > KEPT_LINES) lines.shift();
    });
  }
  const stop = (): void => void child.kill();
  signal?.addEventListener('abort', stop);
  try {
    await once(child, 'close');
    return { ok: child.exitCode === 0, signal: child.signalCode, output: lines.join('\n') };
  } catch (error) {
    return { ok: false, signal: null, output: (error as Error).message };
  } finally {
    signal?.removeEventListener('abort', stop);
  }
}
