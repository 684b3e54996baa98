import type { Weights } from '../core/model-info.ts';

/** Where a model or an adapter comes from. */
export interface Origin {
  /** A hub id, "owner/repo:Q4_K_M", or the name of what was dropped. */
  id: string;
  /** A hub commit, where it matters which. */
  revision?: string;
  /** What was dropped, by path. */
  files?: [string, Blob][];
}

/** What the user asked for. `ModelInfo` tells what is really in use. */
export interface ModelChoice extends Origin {
  adapter?: Origin;
  weights: Weights;
  backend: 'auto' | 'wasm' | 'webgpu';
}
