import mjs from 'onnxruntime-web/ort-wasm-simd-threaded.asyncify.mjs?url';
import wasm from 'onnxruntime-web/ort-wasm-simd-threaded.asyncify.wasm?url';
import * as ort from 'onnxruntime-web/webgpu';
import { UserError } from '../../core/errors.ts';
import { Graph } from '../graph/graph.ts';
import { describeAdapter } from './adapter.ts';
import { explainFailure, readExternalData, type Runtime, SESSION_OPTIONS } from './runtime.ts';

/** After a fault a device goes on without a word and gives zeros, so no later result may be trusted. */
function watchDevice(device: GPUDevice): AbortSignal {
  const broken = new AbortController();
  const advice = 'Load the model again, or choose the wasm backend.';
  void device.lost.then(({ message }) => {
    broken.abort(
      new UserError('device-lost', `The GPU device was lost (${message || 'no reason given'}). ${advice}`),
    );
  });
  device.addEventListener('uncapturederror', ({ error }) => {
    broken.abort(
      error instanceof GPUOutOfMemoryError
        ? new UserError('out-of-memory', 'The GPU ran out of memory. Choose fewer bits or a smaller model.')
        : new UserError(
            'device-lost',
            `The GPU reported a fault (${error.message.split('\n')[0]}). ${advice}`,
          ),
    );
  });
  return broken.signal;
}

/**
 * The runtime takes buffers only from a device of its own making, which it makes with its first session and
 * drops with its last. So an empty session is opened, and never released.
 */
async function runtimeDevice(): Promise<GPUDevice> {
  const graph = new Graph();
  graph.output(graph.op('Neg', [graph.input('x', 'float32', [1])]));
  try {
    await ort.InferenceSession.create(graph.serialize(), {
      ...SESSION_OPTIONS,
      executionProviders: ['webgpu'],
    });
    return await ort.env.webgpu.device;
  } catch (error) {
    throw explainFailure(error, { backend: 'webgpu' });
  }
}

export async function webgpuRuntime(adapter: GPUAdapter): Promise<Runtime> {
  ort.env.wasm.wasmPaths = { mjs, wasm };
  ort.env.wasm.numThreads = 1;
  const { name, hardware } = describeAdapter(adapter);
  const device = await runtimeDevice();
  return {
    backend: 'webgpu',
    device: hardware ? name : `${name} (software)`,
    bindingLimit: Math.min(device.limits.maxStorageBufferBindingSize, device.limits.maxBufferSize),
    cacheBudget: 1 << 30,
    Tensor: ort.Tensor,
    gpu: { device, software: !hardware, broken: watchDevice(device) },
    async createSession(graph, files, watch) {
      return ort.InferenceSession.create(graph, {
        ...SESSION_OPTIONS,
        executionProviders: ['webgpu'],
        externalData: await readExternalData(files, watch),
      });
    },
  };
}
