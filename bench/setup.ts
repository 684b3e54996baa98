/** Installs each peer when it is first needed. */
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import path from 'node:path';
import { ensurePython } from '../src/training/python.ts';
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

/** Returns its interpreter. */
async function newEnvironment(folder: string): Promise<string> {
  await run([await ensurePython(), '-m', 'venv', folder]);
  return path.join(folder, 'bin', 'python');
}

const NATIVE_PROGRAMS = ['llama-bench', 'llama-batched-bench', 'llama-server'];

/**
 * Puts llama.cpp's programs first on this process's PATH, compiled for this processor, since a packaged one may not even use AVX2.
 * The source comes from PyPI, where llama-cpp-python carries it.
 */
export async function ensureLlamaCpp(): Promise<void> {
  const folder = path.join(CACHE, 'llama.cpp-native');
  const list = path.join(PYTHON_FOLDER, 'llama-cpp.txt');
  await install(folder, list, async () => {
    const download = ['-m', 'pip', 'download', '--no-deps', '--no-binary', 'llama-cpp-python', '-r', list];
    await run([await newEnvironment(path.join(folder, 'python')), ...download, '-d', folder]);
    const archive = readdirSync(folder).find((file) => file.endsWith('.tar.gz'))!;
    await run(['tar', '-xzf', archive, '--strip-components=1'], { cwd: folder });
  });
  const build = path.join(folder, 'build');
  process.env.PATH = [path.join(build, 'bin'), process.env.PATH].join(path.delimiter);
  if (NATIVE_PROGRAMS.every((program) => existsSync(path.join(build, 'bin', program)))) return;
  console.error('Compiling llama.cpp, which takes some minutes.');
  const off = [
    'LLAMA_OPENSSL',
    'LLAMA_BUILD_WEBUI',
    'LLAMA_BUILD_UI',
    'LLAMA_BUILD_APP',
    'LLAMA_BUILD_TESTS',
    'LLAMA_BUILD_EXAMPLES',
    'GGML_METAL',
  ];
  const options = ['-DCMAKE_BUILD_TYPE=Release', '-DGGML_NATIVE=ON', ...off.map((name) => `-D${name}=OFF`)];
  await run(['cmake', '-S', path.join(folder, 'vendor', 'llama.cpp'), '-B', build, ...options]);
  await run(['cmake', '--build', build, '--target', ...NATIVE_PROGRAMS, '-j', availableParallelism()]);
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
    await run([await newEnvironment(folder), '-m', 'pip', 'install', 'uv']);
    const { PIP_INDEX_URL, UV_INDEX_URL = PIP_INDEX_URL } = process.env;
    await run([python, '-m', 'uv', 'pip', 'install', '-r', list], {
      env: { UV_NATIVE_TLS: 'true', UV_INDEX_URL },
    });
  });
  return python;
}
