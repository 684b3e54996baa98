import { UserError } from '../../core/errors.ts';
import { describeAdapter, requestAdapter } from './adapter.ts';
import type { Runtime } from './runtime.ts';

const MAX_THREADS = 8;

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
  return (await import('./browser-wasm.ts')).browserWasmRuntime(
    crossOriginIsolated ? Math.min(navigator.hardwareConcurrency, MAX_THREADS) : 1,
  );
}
