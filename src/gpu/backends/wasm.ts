import type * as Ort from 'onnxruntime-web';
import { readExternalData, type Runtime, SESSION_OPTIONS } from './runtime.ts';

export function describeThreads(threads: number): string {
  return threads === 1 ? '1 thread' : `${threads} threads`;
}

/** The same in a browser and in Node, given the build for each. */
export function wasmRuntime(ort: typeof Ort, threads: number, processor: string): Runtime {
  ort.env.wasm.numThreads = threads;
  return {
    backend: 'wasm',
    device: describeThreads(threads),
    bindingLimit: Number.MAX_SAFE_INTEGER,
    cacheBudget: 768 << 20,
    // The rest of the 4 GiB heap holds activations, a copy of the cache, and a matrix while it is repacked.
    expandLimit: 2.2e9,
    roundsActivations: false,
    processor: `${processor}, ${ort.env.versions.common}`,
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
