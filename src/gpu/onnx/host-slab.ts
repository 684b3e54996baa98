import type { LlamaConfig } from '../../models/llama-config.ts';
import type { Slab } from '../transformer.ts';

/** A cache in ordinary memory: for each layer, keys and values of [rows, kvHeads, capacity, headSize]. */
export class HostSlab implements Slab {
  tensors: Float32Array[];

  constructor(
    private readonly config: LlamaConfig,
    readonly rows: number,
    readonly capacity: number,
  ) {
    this.tensors = Array.from({ length: 2 * config.layers }, () => new Float32Array(this.offset(rows, 0, 0)));
  }

  offset(row: number, head: number, position: number): number {
    const { kvHeads, headSize } = this.config;
    return ((row * kvHeads + head) * this.capacity + position) * headSize;
  }

  copyRow(row: number, source: HostSlab, sourceRow: number, length: number): void {
    this.tensors.forEach((tensor, index) => {
      for (let head = 0; head < this.config.kvHeads; head++) {
        const from = source.tensors[index]!.subarray(
          source.offset(sourceRow, head, 0),
          source.offset(sourceRow, head, length),
        );
        tensor.set(from, this.offset(row, head, 0));
      }
    });
  }

  /** Stores one token's [kvHeads, tensors, headSize], which begins at `from` in `entries`. */
  write(row: number, position: number, entries: Float32Array, from: number): void {
    const { kvHeads, headSize } = this.config;
    for (let head = 0; head < kvHeads; head++) {
      const to = this.offset(row, head, position);
      for (const tensor of this.tensors) {
        for (let i = 0; i < headSize; i++) tensor[to + i] = entries[from++]!;
      }
    }
  }

  free(): void {
    this.tensors = [];
  }
}
