import type { Watch } from '../core/progress.ts';
import type { ModelConfig } from '../models/architectures/config.ts';
import { openOnnxTransformer } from './onnx/transformer.ts';
import type { Runtime } from './runtimes/runtime.ts';
import { openSimdTransformer } from './simd/transformer.ts';
import type { Transformer } from './transformer.ts';
import type { Prepared } from './weights/prepare.ts';

export type OpenTransformer = typeof openTransformer;

/** A model on the project's own kernels for wasm, and elsewhere as a graph for ONNX Runtime. */
export function openTransformer(
  config: ModelConfig,
  prepared: Prepared,
  runtime: Runtime,
  watch?: Watch,
): Promise<Transformer> {
  return runtime.simd
    ? openSimdTransformer(config, prepared, runtime.simd, watch)
    : openOnnxTransformer(config, prepared, runtime, watch);
}
