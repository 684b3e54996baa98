import { UserError } from '../../core/errors.ts';
import { describeAdapter, requestAdapter } from './adapter.ts';
import { MAX_THREADS, type Runtime } from './runtime.ts';

/** The count includes second threads of a core and slow cores, on which a spinning thread holds up the others. */
function threadCount(): number {
  const { hardwareConcurrency: logical } = navigator;
  return crossOriginIsolated ? Math.min(logical, Math.max(2, logical >> 1), MAX_THREADS) : 1;
}

/** Without a backend: WebGPU on a hardware adapter, else wasm. Each runtime is fetched only when chosen. */
export async function openBrowserRuntime(backend?: 'wasm' | 'webgpu'): Promise<Runtime> {
  const adapter = backend === 'wasm' ? undefined : await requestAdapter();
  if (adapter && (backend === 'webgpu' || describeAdapter(adapter).hardware)) {
    return (await import('./browser-webgpu.ts')).webgpuRuntime(adapter, () => openBrowserRuntime('wasm'));
  }
  if (backend === 'webgpu') {
    throw new UserError(
      'backend-unavailable',
      'This browser offers no WebGPU adapter. Choose the wasm backend.',
    );
  }
  return (await import('./browser-wasm.ts')).browserWasmRuntime(threadCount());
}
