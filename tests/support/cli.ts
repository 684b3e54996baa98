import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const file = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
/** `npm test` has just built the companion, which starts sooner than its source. */
const main = process.env.THINKTWICE_TEST_BUILT
  ? [file('bin/thinktwice.js')]
  : ['--import', file('node_modules/tsx/dist/loader.mjs'), file('src/cli/main.ts')];

export function startCli(args: string[], env: Record<string, string> = {}) {
  return spawn(process.execPath, [...main, ...args], { env: { ...process.env, ...env } });
}

export function cli(args: string[], env: Record<string, string> = {}) {
  return outputOf(startCli(args, env));
}

/** Runs a line of bash, in which `thinktwice` is the companion. */
export function shell(line: string, env: Record<string, string> = {}) {
  const script = `command=("$@"); thinktwice() { "\${command[@]}" "$@"; }; ${line}`;
  return outputOf(
    spawn('bash', ['-c', script, 'bash', process.execPath, ...main], { env: { ...process.env, ...env } }),
  );
}

export function outputOf(child: ChildProcessWithoutNullStreams) {
  let stdout = '';
  let stderr = '';
  child.stdout.setEncoding('utf8').on('data', (text) => (stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (stderr += text));
  return new Promise<{ code: number | null; stdout: string; stderr: string }>((resolve) =>
    child.on('close', (code) => resolve({ code, stdout, stderr })),
  );
}
