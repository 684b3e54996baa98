import type * as Ort from 'onnxruntime-web';
import { MAX_EXPANDED_BYTES } from '../../models/needs.ts';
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
    expandLimit: MAX_EXPANDED_BYTES,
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
