import mjs from 'onnxruntime-web/ort-wasm-simd-threaded.mjs?url';
import wasm from 'onnxruntime-web/ort-wasm-simd-threaded.wasm?url';
import * as ort from 'onnxruntime-web/wasm';
import { startBrowserThread } from '../simd/browser-thread.ts';
import { type Runtime, wasmRuntime } from './runtime.ts';

export function browserWasmRuntime(threads: number): Runtime {
  // Left to itself, the runtime would start its threads from whatever chunk the bundler put it in.
  ort.env.wasm.wasmPaths = { mjs, wasm };
  return wasmRuntime(ort, { count: threads, start: startBrowserThread }, navigator.userAgent);
}
