/** What `npm start` and `npm test` do first. It runs before any package is installed, and needs no shell. */
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, statSync } from 'node:fs';
import path from 'node:path';

const root = path.resolve(import.meta.dirname, '..');

/**
 * Runs a program in the project's folder, and exits if it fails.
 * @param {string} program
 * @param {string[]} args
 * @param {import('node:child_process').SpawnSyncOptions} [options]
 * @returns {void}
 */
export function run(program, args, options) {
  const { status, error } = spawnSync(program, args, { cwd: root, stdio: 'inherit', ...options });
  if (error) console.error(`${program} did not start: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

/**
 * @param {string[]} args
 * @returns {[string, string[]]}
 */
export function npmCommand(args) {
  const script = process.env.npm_execpath;
  return script ? [process.execPath, [script, ...args]] : ['npm', args];
}

/**
 * @param {string[]} args
 * @returns {void}
 */
export function npm(...args) {
  run(...npmCommand(args));
}

/**
 * The latest change to a file, or to anything in a folder; 0 where there is neither.
 * @param {string} name
 * @returns {number}
 */
function changedAt(name) {
  const file = path.join(root, name);
  if (!existsSync(file)) return 0;
  const stats = statSync(file);
  const inside = stats.isDirectory()
    ? readdirSync(file).map((entry) => changedAt(path.join(name, entry)))
    : [];
  return Math.max(stats.mtimeMs, ...inside);
}

/** @returns {void} */
export function installAndBuild() {
  /** @type {import('node:child_process').SpawnSyncOptions} */
  const options = {
    // Standard output is the caller's: `npm pack` prints the file's name there.
    stdio: ['inherit', 2, 2],
    // An npm that does not know `allowScripts` would fetch CUDA libraries.
    env: { ONNXRUNTIME_NODE_INSTALL: 'skip', ...process.env, npm_config_dry_run: 'false' },
  };
  if (changedAt('node_modules/.package-lock.json') < changedAt('package-lock.json'))
    run(...npmCommand(['ci', '--include=dev']), options);
  const inputs = [
    'src',
    'public',
    'index.html',
    'vite.config.ts',
    'scripts/licences.ts',
    'scripts/static-site.ts',
    'package-lock.json',
  ];
  if (changedAt('dist/app/index.html') < Math.max(...inputs.map(changedAt)))
    run(...npmCommand(['run', 'build']), options);
}
