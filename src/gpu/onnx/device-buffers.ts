import type { Tensor } from 'onnxruntime-common';
import { deviceLost } from '../runtimes/failures.ts';
import type { Runtime } from '../runtimes/runtime.ts';

/** The runtime reads and copies in units of this many bytes. */
const LEAST_BYTES = 16;

export function storageBuffer(device: GPUDevice, size: number): GPUBuffer {
  return device.createBuffer({
    size,
    usage: GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST,
  });
}

/**
 * Buffers by name that last from pass to pass, and are replaced only to grow. The runtime would make a new one
 * for every tensor that goes to or comes from the host.
 */
export class DeviceBuffers {
  private readonly buffers = new Map<string, GPUBuffer>();

  constructor(
    readonly device: GPUDevice,
    private readonly tensors: Runtime['Tensor'],
  ) {}

  /** A new storage buffer holds zeros. */
  storage(name: string, bytes: number): GPUBuffer {
    return this.atLeast(name, bytes, (size) => storageBuffer(this.device, size));
  }

  tensor(name: string, dims: number[], dataType: 'float32' | 'int32' = 'float32'): Tensor {
    const bytes = dims.reduce((product, size) => product * size, 4);
    return this.tensors.fromGpuBuffer(this.storage(name, bytes), { dataType, dims });
  }

  upload(name: string, values: Float32Array<ArrayBuffer> | Int32Array<ArrayBuffer>, dims: number[]): Tensor {
    const tensor = this.tensor(name, dims, values instanceof Int32Array ? 'int32' : 'float32');
    this.device.queue.writeBuffer(tensor.gpuBuffer, 0, values);
    return tensor;
  }

  /** Submits `commands`, and then gives the first floats of each named buffer, all in one readback. */
  async readAfter(commands: GPUCommandEncoder, counts: Record<string, number>): Promise<Float32Array> {
    const bytes = Object.values(counts).reduce((sum, count) => sum + 4 * count, 0);
    const usage = GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST;
    const staging = this.atLeast('readback', bytes, (size) => this.device.createBuffer({ size, usage }));
    let offset = 0;
    for (const [name, count] of Object.entries(counts)) {
      commands.copyBufferToBuffer(this.buffers.get(name)!, 0, staging, offset, 4 * count);
      offset += 4 * count;
    }
    this.device.queue.submit([commands.finish()]);
    await staging.mapAsync(GPUMapMode.READ, 0, bytes).catch((cause) => {
      throw deviceLost('The GPU gave no result', { cause });
    });
    const values = new Float32Array(staging.getMappedRange(0, bytes).slice(0));
    staging.unmap();
    return values;
  }

  free(): void {
    for (const buffer of this.buffers.values()) buffer.destroy();
    this.buffers.clear();
  }

  private atLeast(name: string, bytes: number, create: (size: number) => GPUBuffer): GPUBuffer {
    const kept = this.buffers.get(name);
    if (kept && kept.size >= bytes) return kept;
    kept?.destroy();
    const buffer = create(Math.max(LEAST_BYTES, 2 ** Math.ceil(Math.log2(bytes))));
    this.buffers.set(name, buffer);
    return buffer;
  }
}
