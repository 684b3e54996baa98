/** Writes the hardware check as one file that runs on a machine of this one's platform: bundle.ts [FILE] */
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { build } from 'vite';
import { formatBytes } from '../../src/core/progress.ts';
import { packageRoot } from '../../src/io/node-paths.ts';
import { licenceText } from '../licences.ts';
import { findSpares } from './spares.ts';

const MAX_BYTES = 60e6;
const { platform, arch } = process;
const inPackage = (file: string): string => path.join(packageRoot(), file);
const out = path.resolve(process.argv[2] ?? inPackage('dist/hardware-check.run'));

/** The parts of the packages that can't be bundled. CUDA's provider alone is over the limit. */
const NATIVE = {
  'onnxruntime-node': ['package.json', 'dist', `bin/napi-v6/${platform}/${arch}`],
  'onnxruntime-common': ['package.json', 'dist'],
};

async function buildProgram(folder: string): Promise<void> {
  const ids: string[] = [];
  await build({
    root: packageRoot(),
    configFile: false,
    publicDir: false,
    logLevel: 'warn',
    ssr: { noExternal: true, external: [...Object.keys(NATIVE), 'onnxruntime-web'] },
    plugins: [{ name: 'modules', moduleParsed: ({ id }) => void ids.push(id) }],
    build: {
      ssr: true,
      target: 'node20',
      outDir: path.join(folder, 'check'),
      emptyOutDir: false,
      rolldownOptions: {
        input: ['scripts/hardware-check/main.ts', 'src/benchmark/hardware/step-process.ts'].map(inPackage),
        // The check finds a step's program beside its own file.
        output: { entryFileNames: '[name].js', chunkFileNames: '[name]-[hash].js' },
      },
    },
  });
  const native = Object.keys(NATIVE).map((name) => inPackage(`node_modules/${name}`));
  const ofNode = ['../LICENSE', '../share/doc/nodejs/LICENSE', '../share/doc/node/LICENSE']
    .map((file) => path.join(path.dirname(process.execPath), file))
    .filter(existsSync);
  const texts = [inPackage('LICENSE'), ...ofNode].map((file) => readFileSync(file, 'utf8'));
  writeFileSync(path.join(folder, 'licences.txt'), [...texts, licenceText([...ids, ...native])].join('\n\n'));
  writeFileSync(path.join(folder, 'package.json'), '{ "type": "module" }');
}

function copyBinaries(folder: string): void {
  const copy = (from: string, to: string): void =>
    cpSync(from, path.join(folder, to), {
      recursive: true,
      dereference: true,
      filter: (file) => !file.includes('libonnxruntime_providers_'),
    });
  copy(process.execPath, 'node');
  for (const [name, parts] of Object.entries(NATIVE))
    for (const part of parts) copy(inPackage(`node_modules/${name}/${part}`), `node_modules/${name}/${part}`);
  const { files, absent } = findSpares();
  mkdirSync(path.join(folder, 'spares'));
  for (const [name, file] of files) copy(file, `spares/${name}`);
  if (absent.length > 0)
    console.warn(`This machine has no ${absent.join(', ')} to carry, so the other must.`);
}

function startScript(): Buffer {
  const script = readFileSync(path.join(import.meta.dirname, 'start.sh'), 'utf8');
  const archiveLine = String(script.split('\n').length);
  return Buffer.from(
    script.replace('@ARCHIVE_LINE@', archiveLine).replace('@PLATFORM@', `${platform} ${arch}`),
  );
}

if (platform === 'win32')
  throw new Error('The bundle needs sh. On Windows, run "thinktwice check-hardware".');
const folder = mkdtempSync(path.join(tmpdir(), 'thinktwice-bundle-'));
try {
  await buildProgram(folder);
  copyBinaries(folder);
  // With gzip, Node and ONNX Runtime alone come to the limit.
  const archive = execFileSync('tar', ['-cJf', '-', '-C', folder, '.'], { maxBuffer: Infinity });
  const bundle = Buffer.concat([startScript(), archive]);
  mkdirSync(path.dirname(out), { recursive: true });
  writeFileSync(out, bundle, { mode: 0o755 });
  console.log(`Wrote ${out} (${formatBytes(bundle.length)}). Copy it, and run: sh ${path.basename(out)}`);
  if (bundle.length > MAX_BYTES) {
    console.error(`That is over ${formatBytes(MAX_BYTES)}.`);
    process.exitCode = 1;
  }
} finally {
  rmSync(folder, { recursive: true });
}
