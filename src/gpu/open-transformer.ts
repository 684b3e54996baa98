import { UserError } from '../core/errors.ts';
import { formatBytes, type Watch } from '../core/progress.ts';
import type { LlamaConfig } from '../models/llama-config.ts';
import { MAX_WASM_BYTES } from '../models/needs.ts';
import type { Runtime } from './runtimes/runtime.ts';
import { openLlama } from './onnx/llama.ts';
import { openSimdLlama } from './simd/llama.ts';
import type { Transformer } from './transformer.ts';
import type { Prepared } from './weights/prepare.ts';

function checkFitsWasm({ manifest: { label, shardBytes } }: Prepared): void {
  const stored = shardBytes.reduce((sum, bytes) => sum + bytes, 0);
  if (stored <= MAX_WASM_BYTES) return;
  const sizes = `${formatBytes(stored)}, and wasm has room for ${formatBytes(MAX_WASM_BYTES)}`;
  throw new UserError(
    'out-of-memory',
    `${label} takes ${sizes}. Choose fewer bits, a smaller model or WebGPU.`,
  );
}

function greedyOnly(transformer: Transformer): Transformer {
  return {
    ...transformer,
    async forward(pass) {
      if (pass.wantsDistribution || pass.wantsHidden) {
        throw new UserError('bad-input', 'A model that was loaded bare only decodes greedily.');
      }
      return transformer.forward(pass);
    },
  };
}

/** A Llama on the project's own kernels for wasm, and elsewhere as a graph for ONNX Runtime. */
export async function openTransformer(
  config: LlamaConfig,
  prepared: Prepared,
  runtime: Runtime,
  watch?: Watch,
  bare = false,
): Promise<Transformer> {
  if (runtime.simd) checkFitsWasm(prepared);
  const transformer = runtime.simd
    ? await openSimdLlama(config, prepared, runtime.simd, watch, bare)
    : await openLlama(config, prepared, runtime, watch, bare);
  return bare ? greedyOnly(transformer) : transformer;
}
