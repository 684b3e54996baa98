/// <reference types="@webgpu/types" />

export interface AdapterFacts {
  name: string;
  /** A software adapter is over 100 times slower than wasm. */
  hardware: boolean;
  /** Whether its shaders have 16-bit floats. */
  float16: boolean;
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
  return {
    name,
    float16: features.has('shader-f16'),
    hardware: !info.isFallbackAdapter && !/swiftshader|llvmpipe|basic render/i.test(name),
  };
}

/** This browser's WebGPU adapter, if it has one. Loads no runtime. */
export async function probeAdapter(): Promise<AdapterFacts | undefined> {
  const adapter = await requestAdapter();
  return adapter && describeAdapter(adapter);
}
