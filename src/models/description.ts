import type { Watch } from '../core/progress.ts';
import type { Tuning } from '../core/tuning.ts';
import type { ChatFiles } from './chat-template.ts';
import type { LlamaConfig } from './llama-config.ts';
import type { WeightFiles } from './tensors.ts';

/** All of a model but its weights, as plain JSON. */
export interface Description {
  config: LlamaConfig;
  chat: ChatFiles;
  /** The type of a file that is quantized already: "Q4_K_M". */
  quantization?: string;
  tuning?: Tuning;
}

/** A Llama model in either format. Its large files may not be here yet. */
export interface ModelFiles {
  /** Known beforehand, unless it lies inside the weights' file. */
  config?: LlamaConfig;
  /** What `describe` reads besides the weights' files. */
  smallPaths: readonly string[];
  describe(watch?: Watch): Promise<Description>;
  weights: WeightFiles;
}
