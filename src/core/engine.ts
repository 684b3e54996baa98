import type { Chat } from './chat.ts';
import type { ModelInfo } from './model-info.ts';
import type { Tuning } from './tuning.ts';

/** α·Δ, added to the output of zero-based block `layer` at positions ≥ `from`, and before `to` if that is given. */
export interface Steer {
  layer: number;
  vector: Float32Array;
  from: number;
  to?: number;
}

/** A plain value, and the key of every cache. */
export interface Context {
  ids: readonly number[];
  /** Several are added together, each at its own layer and positions. */
  steer?: Steer | readonly Steer[];
}

export const steersIn = ({ steer = [] }: Pick<Context, 'steer'>): Steer[] => [steer].flat();

/** The same steering, which stops before position `to`. */
export function steeredUntil({ steer }: Pick<Context, 'steer'>, to: number): Context['steer'] {
  return steer && ('layer' in steer ? { ...steer, to } : steer.map((each) => ({ ...each, to })));
}

/** Figures are in nats, from the full distribution before any temperature. */
export interface Token {
  id: number;
  surprisal: number;
  /** NaN where the engine can't measure it. */
  entropy: number;
  /** The five likeliest tokens, likeliest first. */
  top: { id: number; logp: number }[];
}

export interface Call {
  /** Interactive calls (the default) run before background ones. */
  priority?: 'interactive' | 'background';
  /** Aborting rejects the call with the signal's reason, even in the middle of a long prompt. */
  signal?: AbortSignal;
}

export interface Decode extends Call {
  maxTokens: number;
  /** 0, the default, is greedy. */
  temperature?: number;
  /** Samples among the likeliest tokens that together hold this share of the probability. Default: 1. */
  topP?: number;
  seed?: number;
  /** So many of the context's last tokens were sampled with this seed, whose draws go on from there. */
  drawn?: number;
  /** Guesses no tokens ahead, so that a timing does not depend on how much the text repeats. The tokens are the same. */
  plain?: boolean;
  /** A few tokens that fork from a running text. They do not wait for a row of the batch. */
  isReadOut?: boolean;
}

/** One layer's output over a span of tokens, before any norm. */
export interface Pooled {
  mean: Float32Array;
  last: Float32Array;
  medianNorm: number;
}

/** `steer`: a context may carry steering. `hidden`: `pool` works. `entropy`: a token's entropy is measured. */
export type Ability = 'steer' | 'hidden' | 'entropy';

/** Stateless to its callers: a fork is an array spread, and a batch is several calls at once. */
export interface Engine {
  info: ModelInfo;
  chat: Chat;
  can: ReadonlySet<Ability>;
  /** Why it lacks an ability, in a sentence. `positions` is steering that spares some of them. */
  lacks?: Partial<Record<Ability | 'positions', string>>;
  tuning?: Tuning;
  /** What the user should be told about this set-up. */
  notes?: string[];
  /**
   * Yields up to `maxTokens` tokens. One of `chat.stopIds` is yielded too, and is the last.
   * Leaving the loop cancels the call. Equal calls are computed once, also when made later.
   */
  generate(context: Context, options: Decode): AsyncIterable<Token>;
  /** The log-probability of each token of each continuation. */
  score(context: Context, continuations: number[][], options?: Call): Promise<number[][]>;
  /** One entry per layer, over the positions from `span[0]` up to but not including `span[1]`. Needs `hidden`. */
  pool?(context: Context, span: [number, number], options?: Call): Promise<Pooled[]>;
  /** Every token's log-probability after each position from `from` on. */
  distributions?(context: Context, from: number, options?: Call): Promise<Float32Array[]>;
  /**
   * Refuses a sequence whose KV cache the backend can never hold, naming it as `what`. Absent where the model's whole
   * context fits.
   */
  checkRoom?(tokens: number, what: string): void;
}
