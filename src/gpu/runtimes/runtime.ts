/// <reference types="@webgpu/types" />
import type { InferenceSession, TensorConstructor, TensorFactory } from 'onnxruntime-common';
import type * as Ort from 'onnxruntime-web';
import type { Backend } from '../../core/model-info.ts';
import type { Watch } from '../../core/progress.ts';
import type { ByteSource } from '../../io/source.ts';
import type { Threads } from '../simd/machine.ts';

/** One build of ONNX Runtime on one device. */
export interface Runtime {
  backend: Backend;
  /** For people: "4 threads", or the adapter's name. */
  device: string;
  /** The most bytes that one tensor may have. */
  bindingLimit: number;
  /** On WebGPU, the most bytes of one layer's keys, or of its attention scores. Unlike weights, they can't be split. */
  cacheBufferLimit?: number;
  /** The bytes that KV caches may take together. One long sequence may take more. */
  cacheBudget: number;
  /** The machine's memory, where it is known. */
  memory?: number;
  /** An encoder's quantized weights are expanded to f32 if they then take no more bytes than this. */
  expandLimit: number;
  /** Whether quantized products round each block of activations to 8 bits. */
  roundsActivations: boolean;
  /** Names the processor and the runtime's version, where no GPU is involved. */
  processor?: string;
  /** A slower way to compute, for when this one fails the device check. */
  fallback?(): Promise<Runtime>;
  /** Whether the fallback also takes over when a model fails to start here. */
  optional?: boolean;
  /** What the user should be told about a model that runs here. */
  note?: string;
  /** The most tokens in a chunk, and bytes of their scores, where a cache on the host wants others than the usual. */
  hostChunk?: { tokens: number; scoreBytes: number };
  Tensor: TensorConstructor & Pick<TensorFactory, 'fromGpuBuffer'>;
  /** Present where a language model runs on the project's own kernels, and only encoders on ONNX Runtime. */
  simd?: Threads;
  /** Where the user named no backend: this runtime with `simd`, for a model that is faster so. */
  ownKernels?: Runtime;
  /** Present where tensors can stay on the GPU from run to run. */
  gpu?: Gpu;
  /** `files` are those that the graph names. */
  createSession(graph: Uint8Array, files: ByteSource[], watch?: Watch): Promise<InferenceSession>;
}

export interface Gpu {
  device: GPUDevice;
  /** The most query tokens for the fused attention operator, or 0 to do without it. */
  fusedChunk: number;
  /** Aborts with a `UserError` once the device is lost or reports a fault. */
  broken: AbortSignal;
}

/** Decoding is bound by memory, which this many threads saturate. */
export const MAX_THREADS = 8;

export const SESSION_OPTIONS: InferenceSession.SessionOptions = {
  // The graph is written in its fused form, and rewriting it would only cost load time.
  graphOptimizationLevel: 'disabled',
  // Shapes change with nearly every run, and each would leave a plan behind.
  enableMemPattern: false,
  logSeverityLevel: 3,
};

/** Reads a graph's files into memory, for a runtime that can't open them itself. */
export async function readExternalData(
  files: ByteSource[],
  watch: Watch = {},
): Promise<{ path: string; data: Uint8Array }[]> {
  const total = files.reduce((sum, { size }) => sum + size, 0);
  const loaded = [];
  let done = 0;
  for (const file of files) {
    watch.signal?.throwIfAborted();
    loaded.push({ path: file.name, data: await file.read(0, file.size) });
    watch.onProgress?.({ label: 'Loading weights', unit: 'bytes', done: (done += file.size), total });
  }
  return loaded;
}

/** The rest of the heap holds activations, and a matrix while it is repacked. */
const MAX_EXPANDED_BYTES = 2.2e9;

export function describeThreads({ count, native }: Pick<Threads, 'count' | 'native'>): string {
  return `${count === 1 ? '1 thread' : `${count} threads`}${native ? `, ${native.target.name}` : ''}`;
}

/** The wasm runtime of a browser or of Node, given the build for each. */
export function wasmRuntime(ort: typeof Ort, threads: Threads, processor: string): Runtime {
  ort.env.wasm.numThreads = threads.count;
  return {
    backend: 'wasm',
    device: describeThreads(threads),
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
