import type { Watch } from '../../core/progress.ts';
import type { Packing } from '../../models/packing.ts';
import { offsetsOffset, type Part, partEnd, rowBytes, scalesOffset } from '../weights/manifest.ts';
import type { Prepared } from '../weights/prepare.ts';
import type { Kernel } from './kernel.ts';
import type { Machine } from './machine.ts';
import { product, round, ROUNDED, SIDE_BY_SIDE } from './product-kernels.ts';
import { allocateRows, type Rows } from './rows.ts';
import { TILE_ROWS, tileBytes, tiling } from './tiles.ts';
import { add } from './token-kernels.ts';

/** How much of a matrix is read from storage at once. */
const READ_BYTES = 4 << 20;

const formOf = (packing: Packing | null): string =>
  packing ? [packing.bits, packing.block, packing.offsets ?? false].join() : 'f32';
/** Tiles of zeros fill the last quarter. */
const tilesOf = ({ rows }: Part): number => SIDE_BY_SIDE * Math.ceil(rows / TILE_ROWS / SIDE_BY_SIDE);

type Forms = Map<string, { tiling: ReturnType<typeof tiling>; product: ReturnType<typeof product> }>;

/** The kernels for each form of matrix among some weights. */
export function matrixKernels({ manifest }: Prepared): { forms: Forms; kernels: Kernel[] } {
  const forms: Forms = new Map();
  for (const { packing } of Object.values(manifest.matrices).flat()) {
    if (!forms.has(formOf(packing)))
      forms.set(formOf(packing), { tiling: tiling(packing), product: product(packing) });
  }
  return { forms, kernels: [round, add, ...[...forms.values()].flatMap((form) => Object.values(form))] };
}

/** Prepared weights in a machine's memory. */
export class Matrices {
  private readonly addresses = new Map<Part, number>();
  private readonly rounded: number;
  private readonly branch: { ranks: Rows; out: Rows };

  constructor(
    private readonly machine: Machine,
    private readonly prepared: Prepared,
    private readonly forms: Forms,
    maxTokens: number,
  ) {
    const { matrices } = prepared.manifest;
    const widest = Math.max(...Object.values(matrices).map(([part]) => part!.columns));
    this.rounded = machine.allocate(maxTokens * Math.ceil(widest / ROUNDED.values) * ROUNDED.bytes);
    const rowsFor = (suffix: string): Rows => {
      const names = Object.keys(matrices).filter((name) => name.endsWith(suffix));
      return allocateRows(machine, maxTokens, Math.max(0, ...names.map((name) => this.heightOf(name))));
    };
    this.branch = { ranks: rowsFor('.branchIn'), out: rowsFor('.branchOut') };
  }

  /** Reads the named matrices. A norm's weights stay as they are, and any other is tiled. */
  async load(names: string[], watch: Watch = {}): Promise<void> {
    const parts = names.flatMap((name) => this.partsOf(name));
    const total = parts.reduce((sum, part) => sum + partEnd(part) - part.offset, 0);
    const tileSizes = parts.map(({ columns, packing }) => tileBytes(columns, packing));
    const staging = this.machine.allocate(Math.max(READ_BYTES, ...tileSizes));
    let done = 0;
    for (const name of names) {
      for (const part of this.partsOf(name)) {
        watch.signal?.throwIfAborted();
        await (/norm$/i.test(name) ? this.copy(part) : this.tile(part, staging));
        done += partEnd(part) - part.offset;
        watch.onProgress?.({ label: 'Loading weights', unit: 'bytes', done, total });
      }
    }
  }

  /** The address of a norm's weights. */
  vector(name: string): number {
    return this.addresses.get(this.partsOf(name)[0]!)!;
  }

  /** out = x · Wᵀ, with an adapter's branch where there is one. */
  linear(x: Rows, name: string, tokens: number, out: Rows): void {
    const { machine } = this;
    const parts = this.partsOf(name);
    const { columns } = parts[0]!;
    const rounded = { address: this.rounded, stride: (columns / ROUNDED.values) * ROUNDED.bytes };
    if (parts.some(({ packing }) => packing))
      machine.run(round, tokens, { x: x.address, stride: x.stride, columns, out: rounded.address });
    let to = out.address;
    // In order, since a part's last tile may run over into the next part's outputs.
    for (const part of parts) {
      const input = part.packing ? rounded : x;
      const items = tilesOf(part) / SIDE_BY_SIDE;
      machine.run(this.forms.get(formOf(part.packing))!.product, items, {
        items,
        tiles: this.addresses.get(part)!,
        tileBytes: tileBytes(columns, part.packing),
        x: input.address,
        xStride: input.stride,
        tokens,
        out: to,
        outStride: out.stride,
      });
      to += 4 * part.rows;
    }
    if (!this.prepared.manifest.matrices[`${name}.branchIn`]) return;
    const { ranks, out: update } = this.branch;
    this.linear(x, `${name}.branchIn`, tokens, ranks);
    this.linear(ranks, `${name}.branchOut`, tokens, update);
    const strides = { stride: out.stride, updateStride: update.stride };
    machine.run(add, tokens, {
      x: out.address,
      update: update.address,
      ...strides,
      width: this.heightOf(name),
    });
  }

  private partsOf(name: string): Part[] {
    return this.prepared.manifest.matrices[name]!;
  }

  private heightOf(name: string): number {
    return this.partsOf(name).reduce((sum, { rows }) => sum + rows, 0);
  }

  private async copy(part: Part): Promise<void> {
    const bytes = await this.prepared.shards[part.shard]!.read(part.offset, 4 * part.columns);
    const address = this.machine.allocate(bytes.length);
    this.machine.bytes.set(bytes, address);
    this.addresses.set(part, address);
  }

  private async tile(part: Part, staging: number): Promise<void> {
    const { machine } = this;
    const { columns, packing } = part;
    const size = tileBytes(columns, packing);
    const width = rowBytes(columns, packing);
    const address = machine.allocate(tilesOf(part) * size);
    this.addresses.set(part, address);
    const tilesPerRead = Math.min(tilesOf(part), Math.max(1, Math.floor(READ_BYTES / size)));
    const rowsPerRead = TILE_ROWS * tilesPerRead;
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
      const shard = this.prepared.shards[part.shard]!;
      const read = await Promise.all(
        sections.map(({ from, perRow }) => shard.read(from + row * perRow, rows * perRow)),
      );
      sections.forEach(({ perRow, to }, i) => {
        machine.bytes.set(read[i]!, to);
        machine.bytes.fill(0, to + rows * perRow, to + rowsPerRead * perRow);
      });
      const out = address + (row / TILE_ROWS) * size;
      machine.run(this.forms.get(formOf(packing))!.tiling, Math.ceil(rows / TILE_ROWS), {
        codes,
        scales,
        offsets,
        columns,
        out,
      });
    }
  }
}
