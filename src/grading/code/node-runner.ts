import { type ChildProcess, spawn } from 'node:child_process';
import { createRequire } from 'node:module';
import { availableParallelism } from 'node:os';
import path from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import type { Report } from './python.mjs';
import { CODE_LIMITS, type CodeRunner } from './runner.ts';
import { type Sandbox, sandboxedRunner } from './sandbox.ts';

const beside = (name: string): string => fileURLToPath(new URL(name, import.meta.url));

// Detached, so that Ctrl-C reaches only the companion and cannot turn a running program into a failed one.
const DETACHED = { env: {}, detached: true, windowsHide: true } as const;

const alive = new Set<number>();
let reaper: ChildProcess | undefined;

export function killWithThisProcess(child: ChildProcess): void {
  const { pid } = child;
  if (pid === undefined) return;
  if (!reaper) {
    reaper = spawn(process.execPath, [beside('node-reaper.mjs')], {
      ...DETACHED,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    const forget = (): void => (reaper = undefined);
    reaper.on('error', forget).stdin?.on('error', forget);
    reaper.unref();
  }
  const tell = (): void => void reaper?.stdin?.write(`${JSON.stringify([...alive])}\n`);
  alive.add(pid);
  tell();
  child.once('exit', () => {
    alive.delete(pid);
    tell();
  });
}

/** Node's flags for a process that can read `readable`, and can write, start and compile nothing. */
function guardFlags(readable: string[]): string[] {
  return [
    process.allowedNodeEnvironmentFlags.has('--permission') ? '--permission' : '--experimental-permission',
    ...readable.map((file) => `--allow-fs-read=${file}`),
    '--disallow-code-generation-from-strings',
    `--max-old-space-size=${CODE_LIMITS.memoryBytes / 2 ** 20}`,
  ];
}

const childProcess: Sandbox = (job, onReport) => {
  const pyodide = createRequire(import.meta.url).resolve('pyodide/pyodide.mjs');
  const main = beside('node-child.mjs');
  const flags = guardFlags([path.join(path.dirname(pyodide), '*'), main, beside('python.mjs')]);
  const child = spawn(process.execPath, [...flags, '--no-warnings', main, pathToFileURL(pyodide).href], {
    ...DETACHED,
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    serialization: 'advanced',
  });
  killWithThisProcess(child);
  let complaint = '';
  child.stderr?.setEncoding('utf8').on('data', (text: string) => {
    complaint ||= /^.*(Error|ERROR|bad option).*/m.exec(text)?.[0].slice(0, CODE_LIMITS.detailLength) ?? '';
  });
  child.on('message', (report) => onReport(report as Report));
  child.on('error', (error) => onReport({ type: 'broken', reason: error.message }));
  child.on('close', (code, signal) =>
    onReport({ type: 'broken', reason: complaint || (signal ?? `exit code ${code}`) }),
  );
  // A failure to send shows as the child's end, which says more.
  child.once('spawn', () => child.send(job, () => {}));
  return () => child.kill('SIGKILL');
};

export function openNodeCodeRunner(seconds: number = CODE_LIMITS.seconds): CodeRunner {
  return sandboxedRunner(async () => childProcess, availableParallelism(), seconds);
}
