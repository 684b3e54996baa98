import type * as Ort from 'onnxruntime-web';
import { UserError } from '../../core/errors.ts';
import { smallestGraph } from '../onnx/graph.ts';
import { pollWhileMapping, readsBackOnTimer } from '../quirks/firefox-readback.ts';
import { checkDeviceIsGranted } from '../quirks/refused-device.ts';
import { integratedGpuAdvice } from '../quirks/windows-integrated-gpu.ts';
import { describeAdapter, HAS_JSPI } from './adapter.ts';
import { deviceLost, explainFailure } from './failures.ts';
import { readExternalData, type Runtime, SESSION_OPTIONS } from './runtime.ts';

export async function importWebgpuBuild(): Promise<typeof Ort> {
  const [ort, mjs, wasm] = await Promise.all(
    HAS_JSPI
      ? [
          import('onnxruntime-web/jspi'),
          import('onnxruntime-web/ort-wasm-simd-threaded.jspi.mjs?url'),
          import('onnxruntime-web/ort-wasm-simd-threaded.jspi.wasm?url'),
        ]
      : [
          import('onnxruntime-web/webgpu'),
          import('onnxruntime-web/ort-wasm-simd-threaded.asyncify.mjs?url'),
          import('onnxruntime-web/ort-wasm-simd-threaded.asyncify.wasm?url'),
        ],
  );
  ort.env.wasm.wasmPaths = { mjs: mjs.default, wasm: wasm.default };
  ort.env.wasm.numThreads = 1;
  return ort;
}

/**
 * Ways to attend, from fastest to safest. The fused operator has another kernel from 32 query tokens on, and that one is
 * silently wrong on SwiftShader.
 */
const PATHS = [
  { fusedChunk: 128, label: '' },
  { fusedChunk: 31, label: ', prompts in short chunks' },
  { fusedChunk: 0, label: ', attention unfused' },
];

/** After a fault a device goes on without a word and gives zeros, so no later result may be trusted. */
function watchDevice(device: GPUDevice): AbortSignal {
  const broken = new AbortController();
  void device.lost.then(({ message }) => {
    broken.abort(deviceLost(`The GPU device was lost (${message || 'no reason given'})`));
  });
  device.addEventListener('uncapturederror', ({ error }) => {
    broken.abort(
      error instanceof GPUOutOfMemoryError
        ? new UserError('out-of-memory', 'The GPU ran out of memory. Choose fewer bits or a smaller model.')
        : deviceLost(`The GPU reported a fault (${error.message.split('\n')[0]})`),
    );
  });
  return broken.signal;
}

/**
 * The runtime takes buffers only from a device of its own making, which it makes with its first session and
 * drops with its last. So an empty session is opened, and never released.
 */
async function runtimeDevice(ort: typeof Ort): Promise<GPUDevice> {
  try {
    await ort.InferenceSession.create(smallestGraph(), {
      ...SESSION_OPTIONS,
      executionProviders: ['webgpu'],
    });
    return await ort.env.webgpu.device;
  } catch (error) {
    throw explainFailure(error, 'webgpu');
  }
}

/** An `optional` GPU also gives way to `lastResort` when a model fails to start on it. */
export async function webgpuRuntime(
  adapter: GPUAdapter,
  lastResort: () => Promise<Runtime>,
  optional: boolean,
): Promise<Runtime> {
  await checkDeviceIsGranted(adapter);
  const ort = await importWebgpuBuild();
  const { name, hardware } = describeAdapter(adapter);
  const device = await runtimeDevice(ort);
  const broken = watchDevice(device);
  if (readsBackOnTimer(navigator.userAgent)) pollWhileMapping(device, GPUBuffer.prototype);
  const note = integratedGpuAdvice(navigator.userAgent, adapter.info.vendor);
  const bindingLimit = Math.min(device.limits.maxStorageBufferBindingSize, device.limits.maxBufferSize);
  const onPath = (index: number): Runtime => ({
    backend: 'webgpu',
    device: `${hardware ? name : `${name}, in software`}${PATHS[index]!.label}`,
    bindingLimit,
    cacheBufferLimit: bindingLimit,
    cacheBudget: 1 << 30,
    expandLimit: 0,
    roundsActivations: false,
    fallback: async () => (index + 1 < PATHS.length && !broken.aborted ? onPath(index + 1) : lastResort()),
    optional,
    note,
    Tensor: ort.Tensor,
    gpu: { device, broken, fusedChunk: PATHS[index]!.fusedChunk },
    async createSession(graph, files, watch) {
      watch?.onProgress?.({ label: 'Sending weights to the GPU', unit: 'bytes', done: 0, total: 0 });
      const externalData =
        HAS_JSPI && files.every(({ blob }) => blob)
          ? await Promise.all(files.map(async ({ name, blob }) => ({ path: name, data: await blob!() })))
          : await readExternalData(files, watch);
      return ort.InferenceSession.create(graph, {
        ...SESSION_OPTIONS,
        executionProviders: ['webgpu'],
        externalData,
      });
    },
  });
  return onPath(hardware ? 0 : 1);
}
