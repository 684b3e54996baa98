import type * as Ort from 'onnxruntime-web';
import type { Threads } from '../simd/machine.ts';
import { readExternalData, type Runtime, SESSION_OPTIONS } from './runtime.ts';

/** The rest of the heap holds activations, and a matrix while it is repacked. */
const MAX_EXPANDED_BYTES = 2.2e9;

export function describeThreads(threads: number): string {
  return threads === 1 ? '1 thread' : `${threads} threads`;
}

/** The same in a browser and in Node, given the build for each. */
export function wasmRuntime(ort: typeof Ort, threads: Threads, processor: string): Runtime {
  ort.env.wasm.numThreads = threads.count;
  return {
    backend: 'wasm',
    device: describeThreads(threads.count),
    simd: threads,
    bindingLimit: Number.MAX_SAFE_INTEGER,
    cacheBudget: 768 << 20,
    expandLimit: MAX_EXPANDED_BYTES,
    roundsActivations: false,
    processor: `${processor}, ${ort.env.versions.common} and SIMD kernels`,
    Tensor: ort.Tensor,
    async createSession(graph, files, watch) {
      const externalData = await readExternalData(files, watch);
      return ort.InferenceSession.create(graph, {
        ...SESSION_OPTIONS,
        executionProviders: ['wasm'],
        externalData,
      });
    },
  };
}
