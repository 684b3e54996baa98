import type * as Ort from 'onnxruntime-web';

/**
 * With JSPI the runtime reads weights from a Blob one tensor at a time. Without it, every shard has to be in
 * memory while the model loads. The second build can go once Safari and Firefox have JSPI.
 */
export const HAS_JSPI = 'Suspending' in WebAssembly;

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
