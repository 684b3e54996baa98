/// <reference types="@webgpu/types" />
import { asyncifyHazard } from '../quirks/safari-asyncify.ts';

/**
 * With JSPI the runtime reads weights from a Blob one tensor at a time. Without it, every shard has to be in
 * memory while the model loads. The second build can go once Safari and Firefox have JSPI.
 */
export const HAS_JSPI = 'Suspending' in (globalThis.WebAssembly ?? {});

export interface AdapterFacts {
  name: string;
  /** A software adapter is over 100 times slower than wasm. */
  hardware: boolean;
  /** Whether its shaders have 16-bit floats. */
  float16: boolean;
  /** Why Auto leaves it unused, although it is hardware. */
  hazard?: string;
}

export async function requestAdapter(): Promise<GPUAdapter | undefined> {
  try {
    return (await navigator.gpu?.requestAdapter({ powerPreference: 'high-performance' })) ?? undefined;
  } catch {
    return undefined;
  }
}

export function describeAdapter({ info, features }: GPUAdapter): AdapterFacts {
  const name = info.description || `${info.vendor} ${info.architecture}`.trim() || 'unnamed adapter';
  const hardware = !info.isFallbackAdapter && !/swiftshader|llvmpipe|basic render/i.test(name);
  return {
    name,
    float16: features.has('shader-f16'),
    hardware,
    hazard: hardware ? asyncifyHazard(navigator.userAgent, HAS_JSPI) : undefined,
  };
}

/** This browser's WebGPU adapter, if it has one. Loads no runtime. */
export async function probeAdapter(): Promise<AdapterFacts | undefined> {
  const adapter = await requestAdapter();
  return adapter && describeAdapter(adapter);
}
