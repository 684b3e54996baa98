/** Installs each peer when it is first needed. */
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { ensurePython } from '../src/cli/python.ts';
import { CACHE } from './cache.ts';
import { run } from './processes.ts';

export const PYTHON_FOLDER = path.join(import.meta.dirname, 'python');
export const PEER_PACKAGES = path.join(import.meta.dirname, 'node_modules');

/** Fills `folder`, unless that was last done from the same `list` of packages. */
async function install(folder: string, list: string, fill: () => Promise<unknown>): Promise<void> {
  const mark = path.join(folder, '.installed-from');
  const wanted = readFileSync(list, 'utf8');
  if (existsSync(mark) && readFileSync(mark, 'utf8') === wanted) return;
  console.error(`Installing ${path.relative('.', list)} into ${path.relative('.', folder)}.`);
  rmSync(folder, { recursive: true, force: true });
  await fill();
  writeFileSync(mark, wanted);
}

/** Puts llama.cpp on this process's PATH: the one that is there, or conda-forge's. */
export async function ensureLlamaCpp(): Promise<void> {
  const prefix = path.join(CACHE, 'llama.cpp');
  const folders = [...(process.env.PATH ?? '').split(path.delimiter), path.join(prefix, 'bin')];
  process.env.PATH = folders.join(path.delimiter);
  if (folders.some((folder) => existsSync(path.join(folder, 'llama-bench')))) return;
  console.error('llama-bench is not on PATH, so micromamba is installing llama.cpp.');
  await run(['micromamba', 'create', '-qy', '-p', prefix, '-c', 'conda-forge', 'llama.cpp=*=cpu*']);
}

export function ensureBrowserPeers(): Promise<void> {
  const cwd = import.meta.dirname;
  return install(PEER_PACKAGES, path.join(cwd, 'package-lock.json'), () =>
    run(['npm', 'ci', '--ignore-scripts'], { cwd }),
  );
}

export function versionOf(name: string): string {
  return JSON.parse(readFileSync(path.join(PEER_PACKAGES, name, 'package.json'), 'utf8')).version;
}

/** Each exporter needs its own version of transformers, and so its own environment. */
export async function ensureExporter(name: 'optimum' | 'builder'): Promise<string> {
  const folder = path.join(CACHE, `python-${name}`);
  const python = path.join(folder, 'bin', 'python');
  const list = path.join(PYTHON_FOLDER, `${name}.txt`);
  await install(folder, list, async () => {
    await run([await ensurePython(), '-m', 'venv', folder]);
    await run([python, '-m', 'pip', 'install', 'uv']);
    const { PIP_INDEX_URL, UV_INDEX_URL = PIP_INDEX_URL } = process.env;
    await run([python, '-m', 'uv', 'pip', 'install', '-r', list], {
      env: { UV_NATIVE_TLS: 'true', UV_INDEX_URL },
    });
  });
  return python;
}
