/**
 * What `cuda` needs beyond onnxruntime-node's options, of which only the device's number reaches the provider.
 *
 * Its cache has to stay on the host. The binding knows two kinds of memory, the host's and WebGPU's, and copies every
 * other output to the host (js/node/src/inference_session_wrap.cc and tensor_helper.cc in ONNX Runtime).
 */
import { existsSync } from 'node:fs';
import path from 'node:path';
import { canLoad, lddOf, unfoundIn } from './libraries.ts';

const PROVIDER = 'libonnxruntime_providers_cuda.so';
/** The runtime loads this before the provider, so the linker need not find it. */
const BRIDGE = 'libonnxruntime_providers_shared.so';
const DRIVER = 'libcuda.so.1';

/** Each chunk uploads the cache, so a prompt is read in few. */
export const CUDA_CHUNK = { tokens: 512, scoreBytes: 256 << 20 };

/** TF32 keeps 10 bits of each factor, which moves surprisal by thousandths of a nat. Call this before cuBLAS loads. */
export function turnOffTf32(): void {
  process.env.NVIDIA_TF32_OVERRIDE = '0';
}

/** ONNX Runtime's error says only that some library did not load. `folder` holds its binding. */
export function missingCudaLibraries(folder: string): string[] {
  const absent = [PROVIDER, BRIDGE].filter((file) => !existsSync(path.join(folder, file)));
  const needed = absent.includes(PROVIDER) ? [] : unfoundIn(lddOf(path.join(folder, PROVIDER)));
  const driver = canLoad(DRIVER) ? [] : [DRIVER];
  return [...new Set([...absent, ...needed.filter((name) => name !== BRIDGE), ...driver])];
}
