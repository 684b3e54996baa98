/** Loads prepared weights into a machine's memory, and multiplies by them. */
import { sum } from 'd3-array';
import type { ByteSource } from '../../io/source.ts';
import { emptyPacked, type Packing, unpack } from '../../models/packing.ts';
import { offsetsOffset, type Part, partBytes, rowBytes, scalesOffset } from '../weights/manifest.ts';
import type { Prepared } from '../weights/prepare.ts';
import type { Kernel } from './kernel.ts';
import { allocateRows, type Machine, type Rows } from './machine.ts';
import { ITEM_ROWS, product, round, ROUNDED, tileBytes, tileRows, tiling } from './product-kernels.ts';
import { add } from './token-kernels.ts';

/** How much of a matrix is read from storage at once. A tile of the widest matrix fits. */
const READ_BYTES = 4 << 20;

/** The kernels for one form of matrix. */
interface Form {
  tiling: ReturnType<typeof tiling>;
  product: ReturnType<typeof product>;
}

/** A part of a matrix, or a vector as it is stored. */
export interface Loaded extends Part {
  address: number;
  /** How many items its product kernel runs. Tiles of zeros fill the last. */
  items: number;
  tileBytes: number;
  product: Form['product'];
}

const formName = (packing: Packing | null): string =>
  packing ? [packing.bits, packing.block, packing.offsets ?? false].join() : 'f32';

async function readTiles(
  machine: Machine,
  shard: ByteSource,
  part: Loaded,
  form: Form,
  staging: number,
): Promise<void> {
  const { columns, packing } = part;
  const width = rowBytes(columns, packing);
  const height = tileRows(machine.target);
  const rowsPerRead =
    height * Math.min(Math.ceil(part.rows / height), Math.floor(READ_BYTES / part.tileBytes));
  const codes = staging;
  const scales = codes + rowsPerRead * width.values;
  const offsets = scales + rowsPerRead * width.scales;
  const sections = [
    { from: part.offset, perRow: width.values, to: codes },
    { from: scalesOffset(part), perRow: width.scales, to: scales },
    { from: offsetsOffset(part), perRow: packing?.offsets ? width.scales : 0, to: offsets },
  ].filter(({ perRow }) => perRow > 0);

  for (let row = 0; row < part.rows; row += rowsPerRead) {
    const rows = Math.min(rowsPerRead, part.rows - row);
    await Promise.all(
      sections.map(async ({ from, perRow, to }) => {
        const room = machine.bytes.subarray(to, to + rowsPerRead * perRow) as Uint8Array<ArrayBuffer>;
        const read = await shard.read(from + row * perRow, rows * perRow, room);
        if (read.buffer !== room.buffer) room.set(read);
        room.fill(0, read.length);
      }),
    );
    const out = part.address + (row / height) * part.tileBytes;
    machine.run(form.tiling, Math.ceil(rows / height), { codes, scales, offsets, columns, out });
  }
}

/** The kernels that prepared weights need, and how to load them into a machine that has those. `vectors` are not tiled. */
export function matrixLoader(
  { manifest, shards }: Prepared,
  names: string[],
  vectors: ReadonlySet<string>,
): {
  kernels: Kernel[];
  load(machine: Machine, onLoaded: (bytes: number) => void): Promise<Map<string, Loaded[]>>;
} {
  const parts = names.flatMap((name) => manifest.matrices[name]!);
  const forms = new Map(
    parts.map(({ packing }): [string, Form] => [
      formName(packing),
      { tiling: tiling(packing), product: product(packing) },
    ]),
  );

  async function load(machine: Machine, onLoaded: (bytes: number) => void): Promise<Map<string, Loaded[]>> {
    const staging = machine.allocate(READ_BYTES);
    const matrices = new Map(names.map((name): [string, Loaded[]] => [name, []]));
    for (const name of names) {
      for (const part of manifest.matrices[name]!) {
        const [form, shard] = [forms.get(formName(part.packing))!, shards[part.shard]!];
        const isVector = vectors.has(name);
        const items = Math.ceil(part.rows / ITEM_ROWS);
        const size = tileBytes(machine.target, part.columns, part.packing);
        const address = machine.allocate(
          isVector ? partBytes(part) : (items * ITEM_ROWS * size) / tileRows(machine.target),
        );
        const loaded = { ...part, address, items, tileBytes: size, product: form.product };
        if (isVector) machine.bytes.set(await shard.read(part.offset, 4 * part.columns), address);
        else await readTiles(machine, shard, loaded, form, staging);
        matrices.get(name)!.push(loaded);
        onLoaded(partBytes(part));
      }
    }
    return matrices;
  }

  return { kernels: [round, ...[...forms.values()].flatMap((form) => [form.tiling, form.product])], load };
}

/** Looks embeddings up in a loaded head that is tied to them, which spares a second copy. Only for 8 bits without offsets. */
export function tiledTable(machine: Machine, parts?: Loaded[]): ((row: number) => Float32Array) | undefined {
  if (!parts?.every(({ packing }) => packing?.bits === 8 && !packing.offsets)) return undefined;
  const height = tileRows(machine.target);
  return (row) => {
    let index = 0;
    while (row >= parts[index]!.rows) row -= parts[index++]!.rows;
    const { address, tileBytes, columns, packing } = parts[index]!;
    const [{ block }, lane] = [packing!, row % height];
    const { codes, scales } = emptyPacked(columns, packing!);
    let at = address + Math.floor(row / height) * tileBytes;
    for (let first = 0; first < columns; first += block, at += height * (block + 4)) {
      for (let i = 0; i < block; i++)
        codes[first + i] = machine.bytes[at + (i & -2) * height + 2 * lane + (i & 1)]! ^ 128;
      scales[first / block] = machine.floats[(at + height * block) / 4 + lane]!;
    }
    return unpack({ codes, scales }, packing!);
  };
}

export const heightOf = (parts: Loaded[]): number => sum(parts, ({ rows }) => rows);

/** out = x · Wᵀ, for the first `tokens` rows. */
export type Linear = (x: Rows, tokens: number, out: Rows) => void;

/** Gives the product with each named matrix, with an adapter's branch where there is one. */
export function linears(
  machine: Machine,
  matrices: Map<string, Loaded[]>,
  maxTokens: number,
): (name: string) => Linear {
  const roundedStride = (columns: number): number => Math.ceil(columns / ROUNDED.values) * ROUNDED.bytes;
  const widest = Math.max(...[...matrices.values()].map(([part]) => part!.columns));
  const rounded = machine.allocate(maxTokens * roundedStride(widest));
  const [ranks, update] = ['.branchIn', '.branchOut'].map((suffix) => {
    const names = [...matrices.keys()].filter((name) => name.endsWith(suffix));
    return allocateRows(
      machine,
      maxTokens,
      Math.max(0, ...names.map((name) => heightOf(matrices.get(name)!))),
    );
  }) as [Rows, Rows];

  function plain(name: string): Linear {
    const parts = matrices.get(name)!;
    const { columns } = parts[0]!;
    const rounds = parts.some(({ packing }) => packing);
    return (x, tokens, out) => {
      if (rounds) machine.run(round, tokens, { x: x.address, stride: x.stride, columns, out: rounded });
      let to = out.address;
      // In order, since a part's last tiles may run over into the next part's outputs.
      for (const { product, address, items, tileBytes, packing, rows } of parts) {
        machine.run(product, items, {
          tiles: address,
          tileStride: tileBytes,
          items,
          x: packing ? rounded : x.address,
          xStride: packing ? roundedStride(columns) : x.stride,
          tokens,
          out: to,
          outStride: out.stride,
        });
        to += 4 * rows;
      }
    };
  }

  return (name) => {
    const base = plain(name);
    if (!matrices.has(`${name}.branchIn`)) return base;
    const [down, up, width] = [
      plain(`${name}.branchIn`),
      plain(`${name}.branchOut`),
      heightOf(matrices.get(name)!),
    ];
    return (x, tokens, out) => {
      base(x, tokens, out);
      down(x, tokens, ranks);
      up(ranks, tokens, update);
      machine.run(add, tokens, {
        x: out.address,
        stride: out.stride,
        update: update.address,
        updateStride: update.stride,
        width,
      });
    };
  };
}
