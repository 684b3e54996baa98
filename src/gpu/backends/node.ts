import { availableParallelism, totalmem } from 'node:os';
import path from 'node:path';
import type * as Ort from 'onnxruntime-node';
import { messageOf, UserError } from '../../core/errors.ts';
import type { Backend } from '../../core/model-info.ts';
import { readExternalData, type Runtime, SESSION_OPTIONS } from './runtime.ts';
import { describeThreads, wasmRuntime } from './wasm.ts';

/** Decoding is bound by memory, which this many threads saturate. */
const MAX_THREADS = 8;
/** The binding does not tell its adapter's limits, so WebGPU's default is assumed. */
const WEBGPU_BINDING_LIMIT = 128 << 20;

function nativeRuntime(ort: typeof Ort, backend: Backend, threads: number): Runtime {
  const memory = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  return {
    backend,
    device: backend === 'cpu' ? describeThreads(threads) : `ONNX Runtime's ${backend} provider`,
    bindingLimit: backend === 'webgpu' ? WEBGPU_BINDING_LIMIT : Number.MAX_SAFE_INTEGER,
    cacheBudget: Math.min(memory / 8, 4 * 2 ** 30),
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

/** Without a backend: the native CPU, or wasm where onnxruntime-node has no build. */
export async function openNodeRuntime(
  backend?: Backend,
  threads = Math.min(availableParallelism(), MAX_THREADS),
): Promise<Runtime> {
  if (backend !== 'wasm') {
    try {
      return nativeRuntime(await import('onnxruntime-node'), backend ?? 'cpu', threads);
    } catch (error) {
      if (backend) {
        const cause = `onnxruntime-node did not load (${messageOf(error).split('\n')[0]})`;
        throw new UserError(
          'backend-unavailable',
          `The ${backend} backend is missing: ${cause}. Use --backend wasm.`,
        );
      }
    }
  }
  return wasmRuntime(await import('onnxruntime-web'), threads);
}
