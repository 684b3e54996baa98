import type { Weights } from '../core/model-info.ts';

/** What the user asked for. `ModelInfo` tells what is really in use. */
export interface ModelChoice {
  /** A hub id. */
  id: string;
  weights: Weights;
  backend: 'auto' | 'wasm' | 'webgpu';
}
