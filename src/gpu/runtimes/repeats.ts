import type { Tensor } from 'onnxruntime-common';
import { record, type Recording } from './recording.ts';

/** Everything that a run's commands depend on: its tensors' names and shapes, and their buffers or values. */
export function bindingsOf(...named: Record<string, Tensor>[]): unknown[] {
  const bindings: unknown[] = [];
  for (const [name, tensor] of named.flatMap((tensors) => Object.entries(tensors))) {
    bindings.push(
      name,
      ...tensor.dims,
      tensor.location === 'gpu-buffer' ? tensor.gpuBuffer : tensor.data.join(),
    );
  }
  return bindings;
}

/**
 * Decoding repeats one run, and walking the graph can take the host longer than the GPU takes to compute it. So
 * the second of equal runs in a row is recorded, and later ones are replayed.
 *
 * The runtime's own graph capture binds a session to one set of buffers and shapes for good, so prompts and
 * every slab would each need a session with its own copy of the weights.
 */
export class Repeats {
  private bindings: unknown[] = [];
  private tried = false;
  private recording: Recording | undefined;

  async run(device: GPUDevice, bindings: unknown[], run: () => Promise<unknown>): Promise<void> {
    if (bindings.length !== this.bindings.length || bindings.some((each, i) => each !== this.bindings[i])) {
      this.forget();
      await run();
      this.bindings = bindings;
    } else if (this.recording) {
      this.recording.replay();
    } else if (this.tried) {
      await run();
    } else {
      this.tried = true;
      this.recording = await record(device, run);
    }
  }

  /** Due before any other use of the runtime, which may then give away or destroy the scratch buffers. */
  forget(): void {
    this.recording?.free();
    this.recording = undefined;
    this.bindings = [];
    this.tried = false;
  }
}
