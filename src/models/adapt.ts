import { UserError } from '../core/errors.ts';
import type { Watch } from '../core/progress.ts';
import { elementCount, type StoredTensor } from '../io/safetensors.ts';
import type { Adapter, Change } from './adapter.ts';
import { EMBEDDING, HEAD, modelTensors } from './architectures/table.ts';
import { type Description, type ModelFiles, unsupported } from './files.ts';
import { type ModelConfig } from './architectures/config.ts';
import { type Matrix, storedMatrix, type Tensors } from './tensors.ts';

type Changes = ReadonlyMap<string, Change>;

function transposed({ shape, read }: StoredTensor, name: string): Matrix {
  const [columns, rows] = shape as [number, number];
  let whole: Promise<Float32Array> | undefined;
  return {
    name,
    rows,
    columns,
    async readRows(start, count) {
      const values = await (whole ??= read(0, elementCount(shape)));
      return Float32Array.from(
        { length: count * columns },
        (_, i) => values[(i % columns) * rows + start + Math.floor(i / columns)]!,
      );
    },
  };
}

function merged(base: Matrix, { down, up, scale }: NonNullable<Matrix['lowRank']>): Matrix {
  const { name, rows, columns } = base;
  const rank = down.rows;
  return {
    name,
    rows,
    columns,
    async readRows(start, count) {
      const [values, a, b] = await Promise.all([
        base.readRows(start, count),
        down.readRows(0, rank),
        up.readRows(start, count),
      ]);
      for (let row = 0; row < count; row++) {
        for (let k = 0; k < rank; k++) {
          const [weight, from, to] = [scale * b[row * rank + k]!, k * columns, row * columns];
          for (let i = 0; i < columns; i++) values[to + i]! += weight * a[from + i]!;
        }
      }
      return values;
    },
  };
}

function changed(owner: string, name: string, original: Matrix, { whole, a, b, scale }: Change): Matrix {
  const base = whole ? storedMatrix(name, whole) : original;
  if (!a || !b) return base;
  const [down, up] =
    name === EMBEDDING
      ? [transposed(b, name), transposed(a, name)]
      : [storedMatrix(name, a), storedMatrix(name, b)];
  const lowRank = { down, up, scale };
  if (!base.quantized) return merged(base, lowRank);
  if (name === EMBEDDING)
    unsupported(owner, [
      "an embedding's LoRA needs a base that is not quantized, or ",
      { code: 'float-weights' },
    ]);
  // Merging would round the file's values again, so the quantized form keeps the adapter as a branch.
  return { ...merged(base, lowRank), quantized: base.quantized, lowRank };
}

function checkFits(adapter: Adapter, changes: Changes, config: ModelConfig): void {
  const misfit = (fault: string): UserError =>
    new UserError(
      'bad-input',
      `The adapter ${adapter.name} is for another model (${adapter.baseName ?? 'unnamed'}): ${fault}.`,
    );
  const { layers = config.layers, hiddenSize = config.hiddenSize } = adapter.tuning?.base ?? {};
  if (layers !== config.layers || hiddenSize !== config.hiddenSize) {
    throw misfit(
      `it has ${layers} layers of width ${hiddenSize}, and this one ${config.layers} of ${config.hiddenSize}`,
    );
  }
  const shapes = new Map(
    modelTensors({ ...config, tiedHead: false }).map(({ name, shape }) => [name, shape]),
  );
  for (const [name, { whole, a, b }] of changes) {
    const shape = shapes.get(name);
    if (!shape) throw misfit(`this one has no ${name}`);
    const rank = a?.shape[0];
    const [outputs, inputs] = name === EMBEDDING ? shape.toReversed() : shape;
    const fits = (tensor: StoredTensor | undefined, ...sizes: unknown[]): boolean =>
      !tensor || tensor.shape.join() === sizes.join();
    if (rank === 0 || !fits(whole, ...shape) || !fits(a, rank, inputs) || !fits(b, outputs, rank)) {
      throw misfit(`its tensors do not fit ${name}, of shape [${shape.join(', ')}]`);
    }
  }
}

/** The model with the adapter applied. A tied head comes apart from its embedding where either is changed. */
export function withAdapter(files: ModelFiles, adapter: Adapter): ModelFiles {
  let opened: Promise<{ base: Description; changes: Changes }> | undefined;
  const open = (watch?: Watch): NonNullable<typeof opened> =>
    (opened ??= (async () => {
      const [changes, base] = [await adapter.openChanges(watch), await files.describe(watch)];
      checkFits(adapter, changes, base.config);
      return { base, changes };
    })());

  return {
    ...files,
    async describe(watch) {
      const { base, changes } = await open(watch);
      const tiedHead = base.config.tiedHead && !changes.has(EMBEDDING) && !changes.has(HEAD);
      const tuning = adapter.tuning ?? (base.tuning && { ...base.tuning, calibrations: undefined });
      const chat = await adapter.readChat(base.chat, watch);
      return { ...base, chat, config: { ...base.config, tiedHead }, tuning };
    },
    weights: {
      paths: files.weights.paths,
      async open(watch): Promise<Tensors> {
        const { base, changes } = await open(watch);
        const tensors = await files.weights.open(watch);
        return {
          has: tensors.has,
          get(name, ...shape) {
            const original = tensors.get(name === HEAD && base.config.tiedHead ? EMBEDDING : name, ...shape);
            const change = changes.get(name);
            return change ? changed(adapter.name, name, original, change) : original;
          },
        };
      },
    },
  };
}

/** What the user should know about this pairing. */
export function adapterNotes({ name, baseName }: Adapter, model: string): string[] {
  const last = (id: string): string => id.replace(/[\\/]+$/, '').replace(/^.*[\\/]/, '');
  if (!baseName || last(baseName) === last(model)) return [];
  return [`The adapter ${name} was trained on ${baseName}, and runs here on ${model}.`];
}
