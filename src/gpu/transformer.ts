import type { Steer, Token } from '../core/engine.ts';
import type { CacheLimit } from './cache-limit.ts';

/** The keys and values of up to `rows` sequences, each of up to `capacity` tokens. */
export interface KvCache {
  readonly rows: number;
  readonly capacity: number;
  /** Copies the first `length` tokens of a row of `source`, which may be this KV cache, into `row`. */
  copyRow(row: number, source: this, sourceRow: number, length: number): void;
  free(): void;
}

export interface InputToken {
  id: number;
  position: number;
  /** All the steering of its sequence, from the lowest layer up. */
  steer?: readonly Steer[];
  /** The ids of its sequence, where the token was given and not generated, and so may be read again. */
  text?: readonly number[];
  /** Set where the prediction after this token is needed: the id whose log-probability it includes. */
  target?: number;
}

/** Adds to `values` what steers this token at `layer`. */
export function addSteering({ steer = [], position }: InputToken, layer: number, values: Float32Array): void {
  for (const each of steer) {
    if (each.layer !== layer || !reaches(each, position)) continue;
    for (let i = 0; i < each.vector.length; i++) values[i]! += each.vector[i]!;
  }
}

export const reaches = ({ from, to = Infinity }: Steer, position: number): boolean =>
  position >= from && position < to;

/** One run of the model, which adds each token's keys and values to the KV cache. */
export interface Pass {
  cache: KvCache;
  /** A chunk is consecutive tokens of row 0. A step is one token for each of the first rows. */
  kind: 'chunk' | 'step';
  /** At least one token has a target. */
  tokens: InputToken[];
  wantsDistribution: boolean;
  wantsHidden: boolean;
}

/** The indices of the tokens that have a target. */
export function predictedTokens({ tokens }: Pass): number[] {
  return [...tokens.keys()].filter((token) => tokens[token]!.target !== undefined);
}

export const TOP_TOKENS = 5;

export interface Prediction extends Pick<Token, 'entropy' | 'top'> {
  /** The target's log-probability. */
  logp: number;
  /** Every token's log-probability. The next pass may overwrite it. */
  distribution?: Float32Array;
}

/** Turns logits into log-probabilities in place, since a sampled token would otherwise allocate a vocabulary of them. */
export function normalise(logits: Float32Array, logNormaliser: number): Float32Array {
  for (let id = 0; id < logits.length; id++) logits[id]! -= logNormaliser;
  return logits;
}

/** What a pass found for one token. */
export interface Output {
  prediction?: Prediction;
  /** Each block's output. */
  hidden?: Float32Array[];
}

/** A model on a backend, as the scheduler sees it. */
export interface Transformer {
  /** What the KV cache takes. */
  bytesPerToken: number;
  cacheLimit?: CacheLimit;
  /** The most tokens in a chunk, and rows in a step. */
  maxChunk: number;
  maxRows: number;
  /** The most that a chunk's tokens times its cache's capacity may be, where a head holds all their scores at once. */
  maxScores?: number;
  /** A chunk gives the bits of its steps in much less time, and may be written over. Guesses are verified in one. */
  verifies?: boolean;
  /** A KV cache's capacities are multiples of this. */
  capacityStep: number;
  allocate(rows: number, capacity: number): KvCache;
  forward(pass: Pass): Promise<Output[]>;
  dispose(): Promise<void>;
}
