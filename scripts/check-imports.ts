/** Fails when a folder of src/ imports from its own level or a higher one. */
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import ts from 'typescript';

const LEVELS = [
  ['core'],
  ['io'],
  ['models', 'prompting'],
  ['gpu', 'grading'],
  ['tasks', 'belief', 'vllm'],
  ['utd', 'steering', 'retrace'],
  ['methods'],
  ['eval', 'branching'],
  ['report', 'share', 'benchmark'],
  ['lab'],
  ['training', 'worker', 'server', 'library'],
  ['state', 'cli'],
  ['views'],
];

const root = path.resolve(process.argv[2] ?? 'src');
const folderOf = (file: string): string => path.relative(root, file).split(path.sep)[0]!;
const levelOf = (folder: string): number => LEVELS.findIndex((folders) => folders.includes(folder));

function faultsIn(file: string): string[] {
  const folder = folderOf(file);
  if (levelOf(folder) < 0) return ['is in no known folder'];
  return ts
    .preProcessFile(readFileSync(file, 'utf8'), true, true)
    .importedFiles.filter(({ fileName }) => fileName.startsWith('.'))
    .map(({ fileName }) => folderOf(path.resolve(path.dirname(file), fileName)))
    .filter((target) => target !== folder && (levelOf(target) < 0 || levelOf(target) >= levelOf(folder)))
    .map((target) => `imports from ${target}, which is not below ${folder}`);
}

const files = readdirSync(root, { recursive: true, encoding: 'utf8' }).filter((file) =>
  /\.[jt]sx?$/.test(file),
);
const faults = files.flatMap((file) => faultsIn(path.join(root, file)).map((fault) => `${file} ${fault}`));
console.log(faults.join('\n') || `Imports point downwards in all ${files.length} files.`);
process.exitCode = faults.length > 0 ? 1 : 0;
