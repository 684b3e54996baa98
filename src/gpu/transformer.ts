import type { Steer, Token } from '../core/engine.ts';

/** The keys and values of up to `rows` sequences, each of up to `capacity` tokens. */
export interface Slab {
  readonly rows: number;
  readonly capacity: number;
  /** Copies the first `length` tokens of a row of `source`, which may be this slab, into `row`. */
  copyRow(row: number, source: this, sourceRow: number, length: number): void;
  free(): void;
}

export interface Fed {
  id: number;
  position: number;
  steer?: Steer;
  /** Asks for the prediction after this token, with the log-probability of the id given here. */
  ask?: number;
}

/** One run of the model, which adds each token's keys and values to the slab. */
export interface Pass {
  slab: Slab;
  /** A chunk is consecutive tokens of row 0. A step is one token for each of the first rows. */
  kind: 'chunk' | 'step';
  /** At least one asks. */
  tokens: Fed[];
  wantsDistribution: boolean;
  wantsHidden: boolean;
}

export const TOP_TOKENS = 5;

export interface Prediction extends Pick<Token, 'entropy' | 'top'> {
  /** Of the id that was asked for. */
  logp: number;
  /** Every token's log-probability. */
  distribution?: Float32Array;
}

/** All that a bare model tells. */
export function barePrediction(id: number): Prediction {
  return { top: [{ id, logp: 0 }], entropy: 0, logp: 0 };
}

/** What a pass found for one token. */
export interface Output {
  prediction?: Prediction;
  /** Each block's output. */
  hidden?: Float32Array[];
}

/** A model on a backend, as the scheduler sees it. */
export interface Transformer {
  /** Cache bytes. */
  bytesPerToken: number;
  /** The most tokens in a chunk, and rows in a step. */
  maxChunk: number;
  maxRows: number;
  /** Capacities are multiples of this. */
  capacityStep: number;
  allocate(rows: number, capacity: number): Slab;
  forward(pass: Pass): Promise<Output[]>;
  dispose(): Promise<void>;
}
