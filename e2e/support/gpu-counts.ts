/// <reference types="@webgpu/types" />

export interface GpuCounts {
  dispatches: number;
  submits: number;
  /** Buffers mapped for reading. */
  readbacks: number;
  readbackBytes: number;
  buffersCreated: number;
  /** From one buffer on the device to another. Staging for an upload or a readback counts as that. */
  copyBytes: number;
  /** Written through the queue or a mapped buffer, kernels' parameters included. */
  uploads: number;
  uploadBytes: number;
}

export interface GpuCounter {
  /** The counts since the last call. */
  take(): GpuCounts;
  stop(): void;
}

/** Counts the WebGPU calls of this worker, whichever library makes them. */
export function countGpuCalls(): GpuCounter {
  const zeros = (): GpuCounts => ({
    dispatches: 0,
    submits: 0,
    readbacks: 0,
    readbackBytes: 0,
    buffersCreated: 0,
    copyBytes: 0,
    uploads: 0,
    uploadBytes: 0,
  });
  let counts = zeros();
  const restorers: (() => void)[] = [];

  function spy<Target>(
    prototype: Target,
    method: keyof Target,
    note: (this: Target, ...args: never[]) => unknown,
  ): void {
    const original = prototype[method];
    prototype[method] = function (this: Target, ...args: never[]) {
      note.apply(this, args);
      return (original as typeof note).apply(this, args);
    } as typeof original;
    restorers.push(() => (prototype[method] = original));
  }

  function upload(bytes: number): void {
    counts.uploads++;
    counts.uploadBytes += bytes;
  }

  spy(GPUComputePassEncoder.prototype, 'dispatchWorkgroups', () => counts.dispatches++);
  spy(GPUComputePassEncoder.prototype, 'dispatchWorkgroupsIndirect', () => counts.dispatches++);
  spy(GPUQueue.prototype, 'submit', () => counts.submits++);
  spy(GPUDevice.prototype, 'createBuffer', ({ size, mappedAtCreation }: GPUBufferDescriptor) => {
    counts.buffersCreated++;
    if (mappedAtCreation) upload(size);
  });
  spy(GPUBuffer.prototype, 'mapAsync', function (mode: number, offset: number = 0, size?: number) {
    const bytes = size ?? this.size - offset;
    if (mode & GPUMapMode.WRITE) return upload(bytes);
    counts.readbacks++;
    counts.readbackBytes += bytes;
  });
  spy(
    GPUQueue.prototype,
    'writeBuffer',
    (_to: GPUBuffer, _at: number, data: ArrayBuffer | Uint8Array, start: number = 0, length?: number) => {
      const unit = 'BYTES_PER_ELEMENT' in data ? data.BYTES_PER_ELEMENT : 1;
      upload(length === undefined ? data.byteLength - start * unit : length * unit);
    },
  );
  spy(GPUCommandEncoder.prototype, 'copyBufferToBuffer', (from: GPUBuffer, ...rest: unknown[]) => {
    // The call has a form with two offsets and one without.
    const [offset, to, , size] = (typeof rest[0] === 'number' ? rest : [0, rest[0], 0, rest[1]]) as [
      number,
      GPUBuffer,
      number,
      number?,
    ];
    const isStaging = from.usage & GPUBufferUsage.MAP_WRITE || to.usage & GPUBufferUsage.MAP_READ;
    if (!isStaging) counts.copyBytes += size ?? from.size - offset;
  });

  return {
    take() {
      const taken = counts;
      counts = zeros();
      return taken;
    },
    stop: () => restorers.forEach((restore) => restore()),
  };
}
