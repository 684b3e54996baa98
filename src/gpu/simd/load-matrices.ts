/** Prepared weights → a machine's memory. */
import type { Watch } from '../../core/progress.ts';
import type { ByteSource } from '../../io/source.ts';
import type { Packing } from '../../models/packing.ts';
import { offsetsOffset, type Part, partEnd, rowBytes, scalesOffset } from '../weights/manifest.ts';
import type { Prepared } from '../weights/prepare.ts';
import type { Kernel } from './kernel.ts';
import type { Machine } from './machine.ts';
import { product, SIDE_BY_SIDE } from './product-kernels.ts';
import { TILE_ROWS, tileBytes, tiling } from './tiles.ts';

/** How much of a matrix is read from storage at once. A tile of the widest matrix fits. */
const READ_BYTES = 8 << 20;

/** The kernels for one form of matrix. */
interface Form {
  tiling: ReturnType<typeof tiling>;
  product: ReturnType<typeof product>;
}

/** A part of a matrix, or a norm's weights as they are stored. */
export interface Loaded extends Part {
  address: number;
  /** Of its product. Tiles of zeros fill the last. */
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
  const rowsPerRead =
    TILE_ROWS * Math.min(Math.ceil(part.rows / TILE_ROWS), Math.floor(READ_BYTES / part.tileBytes));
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
    const read = await Promise.all(
      sections.map(({ from, perRow }) => shard.read(from + row * perRow, rows * perRow)),
    );
    sections.forEach(({ perRow, to }, i) => {
      machine.bytes.set(read[i]!, to);
      machine.bytes.fill(0, to + rows * perRow, to + rowsPerRead * perRow);
    });
    const out = part.address + (row / TILE_ROWS) * part.tileBytes;
    machine.run(form.tiling, Math.ceil(rows / TILE_ROWS), { codes, scales, offsets, columns, out });
  }
}

/** The kernels that the named weights need, and how to load them into a machine that has those. */
export function matrixLoader(
  { manifest, shards }: Prepared,
  names: string[],
): { kernels: Kernel[]; load(machine: Machine, watch?: Watch): Promise<Map<string, Loaded[]>> } {
  const parts = names.flatMap((name) => manifest.matrices[name]!);
  const forms = new Map(
    parts.map(({ packing }): [string, Form] => [
      formName(packing),
      { tiling: tiling(packing), product: product(packing) },
    ]),
  );
  const bytesOf = (part: Part): number => partEnd(part) - part.offset;
  const total = parts.reduce((sum, part) => sum + bytesOf(part), 0);

  async function load(machine: Machine, watch: Watch = {}): Promise<Map<string, Loaded[]>> {
    const staging = machine.allocate(READ_BYTES);
    const matrices = new Map(names.map((name): [string, Loaded[]] => [name, []]));
    let done = 0;
    for (const name of names) {
      for (const part of manifest.matrices[name]!) {
        watch.signal?.throwIfAborted();
        const [form, shard] = [forms.get(formName(part.packing))!, shards[part.shard]!];
        const isNorm = /norm$/i.test(name);
        const items = Math.ceil(part.rows / TILE_ROWS / SIDE_BY_SIDE);
        const size = tileBytes(part.columns, part.packing);
        const address = machine.allocate(isNorm ? bytesOf(part) : items * SIDE_BY_SIDE * size);
        const loaded = { ...part, address, items, tileBytes: size, product: form.product };
        if (isNorm) machine.bytes.set(await shard.read(part.offset, 4 * part.columns), address);
        else await readTiles(machine, shard, loaded, form, staging);
        matrices.get(name)!.push(loaded);
        watch.onProgress?.({ label: 'Loading weights', unit: 'bytes', done: (done += bytesOf(part)), total });
      }
    }
    return matrices;
  }

  return { kernels: [...forms.values()].flatMap((form) => [form.tiling, form.product]), load };
}
