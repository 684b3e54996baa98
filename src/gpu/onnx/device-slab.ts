import type { LlamaConfig } from '../../models/llama-config.ts';
import type { Slab } from '../transformer.ts';
import { storageBuffer } from './device-buffers.ts';

/** A cache on the GPU, laid out like a `HostSlab`. */
export class DeviceSlab implements Slab {
  readonly buffers: GPUBuffer[];

  constructor(
    private readonly device: GPUDevice,
    private readonly config: LlamaConfig,
    readonly rows: number,
    readonly capacity: number,
  ) {
    this.buffers = Array.from({ length: 2 * config.layers }, () =>
      storageBuffer(device, this.byteOffset(rows, 0)),
    );
  }

  copyRow(row: number, source: DeviceSlab, sourceRow: number, length: number): void {
    if (length === 0) return;
    if (source === this) {
      // WebGPU can't copy within one buffer.
      const between = new DeviceSlab(this.device, this.config, 1, length);
      between.copyRow(0, source, sourceRow, length);
      this.copyRow(row, between, 0, length);
      between.free();
      return;
    }
    const encoder = this.device.createCommandEncoder();
    const bytes = 4 * length * this.config.headSize;
    this.buffers.forEach((buffer, index) => {
      for (let head = 0; head < this.config.kvHeads; head++) {
        const from = source.byteOffset(sourceRow, head);
        encoder.copyBufferToBuffer(source.buffers[index]!, from, buffer, this.byteOffset(row, head), bytes);
      }
    });
    this.device.queue.submit([encoder.finish()]);
  }

  free(): void {
    for (const buffer of this.buffers) buffer.destroy();
  }

  private byteOffset(row: number, head: number): number {
    return 4 * (row * this.config.kvHeads + head) * this.capacity * this.config.headSize;
  }
}
