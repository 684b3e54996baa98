import { z } from 'zod';
import { UserError } from '../core/errors.ts';
import type { Watch } from '../core/progress.ts';
import type { Repository } from '../io/repository.ts';
import { openSafetensors, type ReadRoom, type StoredTensor } from '../io/safetensors.ts';
import { missingFile, readJsonFile } from './files.ts';
import type { Packed, Packing } from './packing.ts';

/** A matrix of a checkpoint, with a row for each output. A vector is one row. */
export interface Matrix {
  name: string;
  rows: number;
  columns: number;
  readRows(start: number, count: number, room?: ReadRoom): Promise<Float32Array<ArrayBuffer>>;
  /** The form that it has in a quantized file. */
  quantized?: { packing: Packing; read(start: number, count: number): Promise<Packed> };
  /** An adapter's `scale` × up · down, which `readRows` includes and `quantized` does not. */
  lowRank?: { down: Matrix; up: Matrix; scale: number };
}

/** A checkpoint's weights, by the names that transformers gives them. */
export interface Tensors {
  has(name: string): boolean;
  /** Fails where the tensor is missing or has another shape. */
  get(name: string, ...shape: [number] | [number, number]): Matrix;
}

/** Weights that may still have to be downloaded. */
export interface WeightFiles {
  paths: readonly string[];
  open(watch?: Watch): Promise<Tensors>;
}

const SINGLE_FILE = 'model.safetensors';
const INDEX_FILE = 'model.safetensors.index.json';
const indexSchema = z.object({ weight_map: z.record(z.string(), z.string()) });

export function hasSafetensors({ files }: Repository): boolean {
  return files.has(SINGLE_FILE) || files.has(INDEX_FILE);
}

async function weightPaths(repository: Repository, watch?: Watch): Promise<string[]> {
  if (repository.files.has(SINGLE_FILE)) return [SINGLE_FILE];
  const index = await readJsonFile(repository, INDEX_FILE, indexSchema, watch);
  if (!index) missingFile(repository, `${SINGLE_FILE} (weights in other formats are not read)`);
  const paths = [...new Set(Object.values(index.weight_map))].sort();
  for (const path of paths) if (!repository.files.has(path)) missingFile(repository, path);
  return paths;
}

export function missingTensor(owner: string, name: string): never {
  throw new UserError('damaged-file', `The weights of ${owner} lack the tensor ${name}.`);
}

export function checkShape(owner: string, name: string, shape: readonly number[], needed: number[]): void {
  if (shape.join() === needed.join()) return;
  const shapes = `[${shape.join(', ')}], but its configuration needs [${needed.join(', ')}]`;
  throw new UserError('damaged-file', `${name} of ${owner} has the shape ${shapes}.`);
}

export function allFinite(values: Float32Array): boolean {
  for (let i = 0; i < values.length; i++) if (!Number.isFinite(values[i])) return false;
  return true;
}

export function checkFinite({ name }: Matrix, values: Float32Array | undefined): void {
  if (values && !allFinite(values)) {
    throw new UserError('damaged-file', `The tensor ${name} holds a value that is not finite.`);
  }
}

export function storedMatrix(name: string, { shape, read }: StoredTensor): Matrix {
  const [columns = 1, rows = 1] = shape.toReversed();
  return {
    name,
    rows,
    columns,
    readRows: (start, count, room) => read(start * columns, count * columns, room),
  };
}

function tensorsOf(owner: string, stored: ReadonlyMap<string, StoredTensor>): Tensors {
  return {
    has: (name) => stored.has(name),
    get(name, ...shape) {
      const tensor = stored.get(name) ?? missingTensor(owner, name);
      checkShape(owner, name, tensor.shape, shape);
      return storedMatrix(name, tensor);
    },
  };
}

export async function findSafetensors(repository: Repository, watch?: Watch): Promise<WeightFiles> {
  const paths = await weightPaths(repository, watch);
  return {
    paths,
    async open(watch) {
      const files = await Promise.all((await repository.open(paths, watch)).map(openSafetensors));
      return tensorsOf(repository.name, new Map(files.flatMap(({ tensors }) => [...tensors])));
    },
  };
}
