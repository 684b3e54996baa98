/** Finds or builds the Python environment that trainer/ runs in, and runs programs there. */
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { readFile, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { UserError } from '../core/errors.ts';
import { hashOf } from '../core/hash.ts';
import { killWithThisProcess } from '../grading/code/node-runner.ts';
import { diskStore } from '../io/disk-store.ts';
import { cacheFolder, expandHome, packageRoot } from '../io/node-paths.ts';
import type { Monitor } from '../lab/open.ts';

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

const PYTHON_VARIABLE = 'THINKTWICE_PYTHON';
export const LOCK_FILE = path.join(packageRoot(), 'trainer', 'requirements.lock');

/** The locked PyTorch has wheels for these. uv fetches one where the machine has none. */
const PYTHON_VERSIONS = '>=3.11,<3.15';
const UV_VERSION = '0.13.15';
const WINDOWS = process.platform === 'win32';
const OWN_PYTHON = `set ${PYTHON_VARIABLE} to a Python that has the packages of ${LOCK_FILE}`;

function check({ ok, output }: Ending, signal?: AbortSignal): void {
  signal?.throwIfAborted();
  if (ok) return;
  throw new UserError(
    /no space left|quota exceeded|file too large/i.test(output) ? 'storage-full' : 'download-failed',
    `Python could not be set up. Mend the cause below and run the command again, or ${OWN_PYTHON}.\n` +
      output.split('\n').slice(-12).join('\n'),
  );
}

/** The uv on PATH, or one that pip puts into `folder`. */
async function findUv(folder: string, signal?: AbortSignal): Promise<string> {
  const own = path.join(folder, 'bin', WINDOWS ? 'uv.exe' : 'uv');
  for (const uv of ['uv', own]) if ((await runChild([uv, '--version'], { signal })).ok) return uv;
  for (const python of ['python3', 'python', 'py']) {
    const pip = [python, '-m', 'pip'];
    if (!(await runChild([...pip, '--version'], { signal })).ok) continue;
    const install = [
      'install',
      '--no-user',
      '--only-binary=:all:',
      '--upgrade',
      '--target',
      folder,
      `uv==${UV_VERSION}`,
    ];
    check(await runChild([...pip, ...install], { signal }), signal);
    return own;
  }
  signal?.throwIfAborted();
  throw new UserError(
    'backend-unavailable',
    'Training needs Python, and neither uv nor a Python with pip is on PATH. ' +
      `Install uv (https://docs.astral.sh/uv/), which fetches Python itself, or ${OWN_PYTHON}.`,
  );
}

async function install(
  root: string,
  environment: string,
  python: string,
  { signal, onNote }: Monitor,
): Promise<void> {
  const uv = await findUv(path.join(root, 'uv'), signal);
  onNote?.(`Setting up Python and PyTorch in ${environment}. This is done once, and takes 6 GB on Linux.`);
  const { PIP_INDEX_URL, UV_INDEX_URL } = process.env;
  const options = {
    // Outside any project of the user's, whose settings uv would read.
    cwd: root,
    // A mirror or a company's certificates that pip would use serve uv too. The hashes still hold.
    env: { UV_NATIVE_TLS: 'true', UV_INDEX_URL: UV_INDEX_URL ?? PIP_INDEX_URL, ...process.env },
    signal,
    onLine(line: string): boolean {
      if (/^\s*(Downloaded|Prepared|Installed)/.test(line)) onNote?.(line);
      return false;
    },
  };
  await rm(environment, { recursive: true, force: true });
  check(await runChild([uv, 'venv', '--python', PYTHON_VERSIONS, environment], options), signal);
  const sync = ['pip', 'sync', '--python', python, '--require-hashes', '--only-binary=:all:', LOCK_FILE];
  check(await runChild([uv, ...sync], options), signal);
}

/** Of the program that `ensurePython` would start from. Nothing is set up. */
export function findPythonVersion(): string | undefined {
  const given = process.env[PYTHON_VARIABLE];
  return (given ? [given] : ['uv', 'python3', 'python'])
    .map((program) => spawnSync(program, ['--version'], { encoding: 'utf8' }))
    .find(({ status }) => status === 0)
    ?.stdout.trim();
}

/** The interpreter that the environment variable names, or else our own, set up if it is not yet. */
export async function ensurePython(monitor: Monitor = {}): Promise<string> {
  const { signal } = monitor;
  const given = process.env[PYTHON_VARIABLE];
  if (given) {
    const python = /[\\/]/.test(given) ? path.resolve(expandHome(given)) : given;
    const { ok } = await runChild([python, '-c', 'import sys; assert sys.version_info >= (3, 11)'], {
      signal,
    });
    signal?.throwIfAborted();
    if (ok) return python;
    throw new UserError(
      'backend-unavailable',
      `${PYTHON_VARIABLE} is ${given}, which is not Python 3.11 or later. Correct it, or unset it to have Python set up for you.`,
    );
  }
  const root = path.join(cacheFolder(), 'python');
  const name = hashOf(await readFile(LOCK_FILE)).slice(0, 12);
  const environment = path.join(root, name);
  const python = path.join(environment, WINDOWS ? 'Scripts/python.exe' : 'bin/python');
  const mark = path.join(environment, 'thinktwice-ready');
  // The interpreter is a link, which an update of the system's Python can break.
  const isReady = (): boolean => existsSync(mark) && existsSync(python);
  if (isReady()) return python;
  const release = await diskStore(root).lock(name, { wait: true, signal });
  try {
    if (!isReady()) await install(root, environment, python, monitor);
    await writeFile(mark, '');
    return python;
  } finally {
    await release();
  }
}
