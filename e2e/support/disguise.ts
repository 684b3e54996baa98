/// <reference types="@webgpu/types" />

export interface Disguise {
  vendor: string;
  architecture: string;
}

/** ONNX Runtime picks shaders, tile sizes and workgroups by these names. */
export const VENDORS: Disguise[] = [
  { vendor: 'nvidia', architecture: 'ampere' },
  { vendor: 'apple', architecture: 'metal-3' },
  { vendor: 'intel', architecture: 'gen-12lp' },
];

/** Makes the software adapter pass for hardware in this worker or page. It must not use anything outside itself. */
export function disguiseAdapter(disguise: Disguise) {
  for (const [name, value] of Object.entries({ ...disguise, description: '', isFallbackAdapter: false }))
    Object.defineProperty(GPUAdapterInfo.prototype, name, { get: () => value });
}
