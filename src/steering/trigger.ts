import type { Call } from '../core/engine.ts';
import type { Deltas } from './vectors.ts';

/** Predicts Δ from a question, without the language model. */
export interface Trigger {
  /** Of its content, for a job's identity. */
  hash: string;
  /** The mean Δ of its training pairs. */
  mean: Deltas;
  /** `text` is the question as the model sees it. */
  predict(text: string, call?: Call): Promise<Deltas>;
}
