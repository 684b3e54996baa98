import { sum } from 'd3-array';
import type { Watch } from '../core/progress.ts';
import type { ModelConfig } from '../models/architectures/config.ts';
import { memoryLimit, tightest } from './cache-limit.ts';
import { openOnnxTransformer } from './onnx/transformer.ts';
import type { Runtime } from './runtimes/runtime.ts';
import { openSimdTransformer } from './simd/transformer.ts';
import type { Transformer } from './transformer.ts';
import type { Prepared } from './weights/prepare.ts';

export type OpenTransformer = typeof openTransformer;

/** A model on the project's own kernels for wasm, and elsewhere as a graph for ONNX Runtime. */
export async function openTransformer(
  config: ModelConfig,
  prepared: Prepared,
  runtime: Runtime,
  watch?: Watch,
): Promise<Transformer> {
  if (!runtime.simd) return openOnnxTransformer(config, prepared, runtime, watch);
  const transformer = await openSimdTransformer(config, prepared, runtime, watch);
  const ofMachine = memoryLimit(runtime, sum(prepared.manifest.shardBytes), 1);
  return { ...transformer, cacheLimit: tightest(transformer.cacheLimit!, ofMachine) };
}
