import { messageOf, UserError } from '../../core/errors.ts';
import { describeAdapter, requestAdapter } from './adapter.ts';
import { MAX_THREADS, type Runtime } from './runtime.ts';

/** The count includes second threads of a core and slow cores, on which a spinning thread holds up the others. */
function threadCount(): number {
  const { hardwareConcurrency: logical } = navigator;
  return crossOriginIsolated ? Math.min(logical, Math.max(2, logical >> 1), MAX_THREADS) : 1;
}

async function openWasm(): Promise<Runtime> {
  return (await import('./browser-wasm.ts')).browserWasmRuntime(threadCount());
}

async function openWebgpu(adapter: GPUAdapter, optional: boolean): Promise<Runtime> {
  return (await import('./browser-webgpu.ts')).webgpuRuntime(adapter, openWasm, optional);
}

async function openAuto(adapter: GPUAdapter): Promise<Runtime> {
  const { hardware, hazard } = describeAdapter(adapter);
  if (!hardware) return openWasm();
  const wasmSince = async (reason: string): Promise<Runtime> => ({
    ...(await openWasm()),
    note: `Auto chose wasm, as ${reason}.`,
  });
  if (hazard) return wasmSince(hazard);
  return openWebgpu(adapter, true).catch((error: unknown) =>
    wasmSince(`the GPU did not start (${messageOf((error as Error | undefined)?.cause ?? error)})`),
  );
}

/** Without a backend: WebGPU where a hardware adapter starts, else wasm. Each runtime is fetched only when chosen. */
export async function openBrowserRuntime(backend?: 'wasm' | 'webgpu'): Promise<Runtime> {
  const adapter = backend === 'wasm' ? undefined : await requestAdapter();
  if (adapter) return backend ? openWebgpu(adapter, false) : openAuto(adapter);
  if (backend === 'webgpu') {
    throw new UserError(
      'backend-unavailable',
      'This browser offers no WebGPU adapter. Choose the wasm backend.',
    );
  }
  return openWasm();
}
