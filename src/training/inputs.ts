/** Writes what a program of trainer/ reads from its work folder. */
import { createHash } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import type { Watch } from '../core/progress.ts';
import { onDisk } from '../io/disk.ts';
import type { Repository } from '../io/repository.ts';
import { openSafetensors } from '../io/safetensors.ts';
import { NO_LOSS, type TraceLayout } from '../prompting/trace.ts';

const SIDES = ['train', 'held-out'] as const;
export type Side = (typeof SIDES)[number];

export interface Inputs {
  counts: Record<Side, number>;
  addExample(side: Side, example: Pick<TraceLayout, 'ids'> & Partial<TraceLayout>): Promise<void>;
  /** One layer's Δ of all examples. */
  addDeltas(side: Side, deltas: Float32Array): Promise<void>;
  /** Gives a hash of all that was written. */
  close(): Promise<string>;
}

/** trainer/examples.py describes the files. Nothing is kept in memory. */
export async function openInputs(folder: string): Promise<Inputs> {
  const hash = createHash('sha256');
  const files = new Map<string, fs.FileHandle>();
  for (const side of SIDES) {
    for (const name of ['tokens', 'lengths', 'deltas'].map((kind) => `${side}.${kind}`))
      files.set(name, await onDisk('write', folder, () => fs.open(path.join(folder, name), 'w')));
  }
  function append(name: string, values: Int32Array | Float32Array): Promise<void> {
    const bytes = new Uint8Array(values.buffer, values.byteOffset, values.byteLength);
    hash.update(name).update(bytes);
    return onDisk('write', folder, () => files.get(name)!.appendFile(bytes));
  }
  const counts = { train: 0, 'held-out': 0 };
  return {
    counts,
    async addExample(side, { ids, labels, spans = [] }) {
      const rows = new Int32Array(3 * ids.length);
      ids.forEach((id, at) => {
        rows[3 * at] = id;
        rows[3 * at + 1] = labels?.[at] ?? NO_LOSS;
        rows[3 * at + 2] = spans.findIndex(([from, to]) => at >= from && at < to);
      });
      counts[side]++;
      await append(`${side}.tokens`, rows);
      await append(`${side}.lengths`, Int32Array.of(ids.length));
    },
    addDeltas: (side, deltas) => append(`${side}.deltas`, deltas),
    async close() {
      await Promise.all([...files.values()].map((file) => file.close()));
      return hash.digest('hex').slice(0, 16);
    },
  };
}

/** Makes the folder "model" of the very files that the engine would read. Python downloads nothing. */
export async function linkModel(
  folder: string,
  repository: Repository,
  weightPaths: readonly string[],
  watch: Watch,
): Promise<void> {
  const small = ['config.json', 'generation_config.json', 'model.safetensors.index.json'];
  const paths = [...small.filter((name) => repository.files.has(name)), ...weightPaths];
  for (const [at, source] of (await repository.open(paths, watch)).entries()) {
    // Python would end in a stack trace on a Git LFS pointer, or a file that is cut short.
    if (weightPaths.includes(paths[at]!)) await openSafetensors(source);
    const link = path.join(folder, 'model', paths[at]!);
    await onDisk('write', link, async () => {
      await fs.mkdir(path.dirname(link), { recursive: true });
      // Windows allows symbolic links to few users.
      await fs.symlink(source.path!, link).catch(() => fs.copyFile(source.path!, link));
    });
  }
}
