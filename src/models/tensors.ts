import { z } from 'zod';
import { UserError } from '../core/errors.ts';
import type { Watch } from '../core/progress.ts';
import type { Repository } from '../io/repository.ts';
import { openSafetensors, type StoredTensor } from '../io/safetensors.ts';
import { missingFile, readJsonFile } from './json-file.ts';

/** A matrix of a checkpoint, with a row for each output. A vector is one row. */
export interface Matrix {
  name: string;
  rows: number;
  columns: number;
  readRows(start: number, count: number): Promise<Float32Array<ArrayBuffer>>;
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

async function weightPaths(repository: Repository, watch?: Watch): Promise<string[]> {
  if (repository.files.has(SINGLE_FILE)) return [SINGLE_FILE];
  const index = await readJsonFile(repository, INDEX_FILE, indexSchema, watch);
  if (!index) missingFile(repository, `${SINGLE_FILE} (weights in other formats are not read)`);
  const paths = [...new Set(Object.values(index.weight_map))].sort();
  for (const path of paths) if (!repository.files.has(path)) missingFile(repository, path);
  return paths;
}

export function tensorsOf(owner: string, stored: ReadonlyMap<string, StoredTensor>): Tensors {
  return {
    has: (name) => stored.has(name),
    get(name, ...shape) {
      const tensor = stored.get(name);
      if (!tensor) throw new UserError('damaged-file', `The weights of ${owner} lack the tensor ${name}.`);
      if (tensor.shape.join() !== shape.join()) {
        const shapes = `[${tensor.shape.join(', ')}], but its configuration needs [${shape.join(', ')}]`;
        throw new UserError('damaged-file', `${name} of ${owner} has the shape ${shapes}.`);
      }
      const [rows, columns] = shape.length === 1 ? [1, shape[0]] : shape;
      return {
        name,
        rows,
        columns,
        readRows: (start, count) => tensor.read(start * columns, count * columns),
      };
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
