import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { availableParallelism, cpus, totalmem } from 'node:os';
import path from 'node:path';
import type * as Ort from 'onnxruntime-node';
import { messageOf, UserError } from '../../core/errors.ts';
import type { Backend } from '../../core/model-info.ts';
import { packageRoot } from '../../io/node-paths.ts';
import { startNodeThread } from '../simd/node-thread.ts';
import type { Threads } from '../simd/machine.ts';
import { bestNative } from '../simd/x64/native.ts';
import { CUDA_CHUNK, missingCudaLibraries, turnOffTf32 } from './cuda.ts';
import { isProgramFault } from './failures.ts';
import { canLoad } from './libraries.ts';
import {
  describeThreads,
  MAX_THREADS,
  readExternalData,
  type Runtime,
  SESSION_OPTIONS,
  wasmRuntime,
} from './runtime.ts';

const require = createRequire(import.meta.url);

/** onnxruntime-node, or the spare that scripts/keep-native.js made before npm removed it. */
async function importNative(): Promise<typeof Ort> {
  // Otherwise ONNX Runtime keeps a device id, and reports each model that it loads to Microsoft.
  process.env.ORT_DISABLE_TELEMETRY ||= '1';
  try {
    return await import('onnxruntime-node');
  } catch (error) {
    const spare = path.join(packageRoot(), 'dist', 'native');
    if (!existsSync(spare)) throw error;
    return require(spare) as typeof Ort;
  }
}

/** The binding does not tell its adapter's limits, so WebGPU's default is assumed. */
export const WEBGPU_BINDING_LIMIT = 128 << 20;

const KERNELS_CACHE_BYTES = 1.2e9;

const processorName = (): string => `${cpus()[0]?.model}, Node ${process.version}`;
export const machineMemory = (): number => Math.min(totalmem(), process.constrainedMemory() || Infinity);

function nativeRuntime(ort: typeof Ort, backend: Backend, threads: number): Runtime {
  // Failures arrive as errors too, and the log would repeat them with C++ paths.
  ort.env.logLevel = 'fatal';
  const memory = machineMemory();
  return {
    backend,
    device: backend === 'cpu' ? describeThreads({ count: threads }) : `ONNX Runtime's ${backend} provider`,
    bindingLimit: backend === 'webgpu' ? WEBGPU_BINDING_LIMIT : Number.MAX_SAFE_INTEGER,
    cacheBufferLimit: backend === 'webgpu' ? WEBGPU_BINDING_LIMIT : undefined,
    cacheBudget: Math.min(memory / 8, 4 * 2 ** 30),
    memory,
    expandLimit: 0,
    hostChunk: backend === 'cuda' ? CUDA_CHUNK : undefined,
    // The native CPU decodes 8-bit weights 13 times slower with f32 activations.
    roundsActivations: backend === 'cpu',
    processor: backend === 'cpu' ? `${processorName()}, ${ort.env.versions.common}` : undefined,
    fallback: () => openNodeRuntime(backend === 'cpu' ? 'wasm' : 'cpu', threads),
    Tensor: ort.Tensor,
    async createSession(graph, files, watch) {
      const folder =
        files.length > 0 && files.every((file) => file.path) ? path.dirname(files[0]!.path!) : undefined;
      return ort.InferenceSession.create(graph, {
        ...SESSION_OPTIONS,
        executionProviders: [backend],
        intraOpNumThreads: threads,
        // From a folder the runtime maps each tensor as it needs it.
        externalData: folder ? [] : await readExternalData(files, watch),
        extra: {
          session: {
            force_spinning_stop: '1',
            ...(folder && { model_external_initializers_file_folder_path: folder }),
          },
        },
      });
    },
  };
}

const nodeThreads = (count: number): Threads => ({ count, start: startNodeThread, ...bestNative() });

function withOwnKernels(native: Runtime, simd: Threads): Runtime {
  const ownKernels: Runtime = {
    ...native,
    backend: 'wasm',
    device: describeThreads(simd),
    simd,
    cacheBudget: Math.min(native.cacheBudget, KERNELS_CACHE_BYTES),
    roundsActivations: false,
    // A limit on address space or threads, as clusters set, stops the kernels and not the native backend.
    optional: true,
    fallback: async () => native,
  };
  return { ...native, ownKernels };
}

function missing(backend: Backend, cause: string, instead: Backend): UserError {
  return new UserError(
    'backend-unavailable',
    `The ${backend} backend is missing: ${cause}. Use --backend ${instead}.`,
  );
}

export const VULKAN_LOADER = 'libvulkan.so.1';

/** The libraries that a GPU backend lacks, once onnxruntime-node has loaded. Only Linux is looked at. */
export function missingLibraries(backend: Backend): string[] {
  const binding = Object.keys(require.cache).find((file) => file.endsWith('onnxruntime_binding.node'));
  if (process.platform !== 'linux' || !binding) return [];
  if (backend === 'cuda') return missingCudaLibraries(path.dirname(binding));
  return backend === 'webgpu' && !canLoad(VULKAN_LOADER) ? [VULKAN_LOADER] : [];
}

function whyNotStarted(backend: Backend): string {
  const libraries = new Intl.ListFormat('en').format(missingLibraries(backend));
  if (libraries) return `${libraries} could not be found (see docs/models.md)`;
  return backend === 'cuda' ? 'it did not start (see docs/models.md)' : 'no adapter was found';
}

/** A GPU that is absent is the user's to replace, so it must not pass for one that failed the device check. */
async function started(runtime: Runtime): Promise<Runtime> {
  if (runtime.backend === 'cpu') return runtime;
  if (runtime.backend === 'cuda') turnOffTf32();
  try {
    await (await runtime.createSession((await import('../onnx/graph.ts')).smallestGraph(), [])).release();
    return runtime;
  } catch (error) {
    if (isProgramFault(error)) throw error;
    const said = messageOf(error).trim().replace(/\s+/g, ' ');
    throw missing(runtime.backend, `${whyNotStarted(runtime.backend)}. It said: ${said}`, 'cpu');
  }
}

/** Without a backend: the fastest on the CPU, which is always wasm where onnxruntime-node has no build. */
export async function openNodeRuntime(
  backend?: Backend,
  threads = Math.min(availableParallelism(), MAX_THREADS),
): Promise<Runtime> {
  if (backend !== 'wasm') {
    const ort = await importNative().catch((error: unknown) => {
      if (backend)
        throw missing(backend, `onnxruntime-node did not load (${messageOf(error).split('\n')[0]})`, 'wasm');
    });
    if (ort && backend) return started(nativeRuntime(ort, backend, threads));
    if (ort) return withOwnKernels(nativeRuntime(ort, 'cpu', threads), nodeThreads(threads));
  }
  const ort = await import('onnxruntime-web');
  const runtime = wasmRuntime(ort, nodeThreads(threads), processorName());
  return { ...runtime, memory: machineMemory() };
}
