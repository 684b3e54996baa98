import { type Context, type Steer, steersIn } from '../../core/engine.ts';
import { UserError } from '../../core/errors.ts';
import { hashOf } from '../../core/hash.ts';
import type { ModelInfo } from '../../core/model-info.ts';
import { formatBytes } from '../../core/progress.ts';
import { bytesOf } from '../../models/packing.ts';
import type { KvCache, Output, Transformer } from '../transformer.ts';

/** Steering with a key that is equal where layer and vector are. */
export interface KeyedSteer extends Steer {
  key: string;
}

export interface Sequence extends Context {
  /** From the lowest layer up, and never empty. */
  steer?: readonly KeyedSteer[];
}

/** The keys and values of the first `length` tokens of a sequence, and where they are. */
export interface Cached {
  sequence: Sequence;
  length: number;
  cache: KvCache;
  row: number;
}

/** How many of the first `limit` positions have equal ids and equal steering. */
export function sharedLength(a: Sequence, b: Sequence, limit: number): number {
  for (let at = 0; a.steer?.[at] ?? b.steer?.[at]; at++) {
    const [first, second] = [a.steer?.[at], b.steer?.[at]];
    if (first?.key !== second?.key || first?.from !== second?.from) {
      limit = Math.min(limit, first?.from ?? Infinity, second?.from ?? Infinity);
    } else if (first?.to !== second?.to) {
      limit = Math.min(limit, first?.to ?? Infinity, second?.to ?? Infinity);
    }
  }
  let length = 0;
  while (length < limit && length < a.ids.length && a.ids[length] === b.ids[length]) length++;
  return length;
}

/** A cache is copied whenever it grows, so a long one grows by a share of its length: this many times as it doubles. */
const STEPS_PER_DOUBLING = 16;

export function capacityStepAt({ capacityStep }: Transformer, tokens: number): number {
  return Math.max(capacityStep, 2 ** Math.floor(Math.log2(tokens)) / STEPS_PER_DOUBLING);
}

export function capacityFor(transformer: Transformer, tokens: number): number {
  const step = capacityStepAt(transformer, tokens);
  return Math.ceil(tokens / step) * step;
}

/** The longest sequence whose KV cache the backend can ever hold. */
export function mostTokens(transformer: Transformer): number {
  const tokens = (transformer.cacheLimit?.bytes ?? Infinity) / transformer.bytesPerToken;
  if (tokens === Infinity) return tokens;
  const step = capacityStepAt(transformer, tokens);
  return Math.floor(tokens / step) * step;
}

/** `what` names the sequence, at the start of a sentence. */
export function noRoom(transformer: Transformer, tokens: number, what = 'The conversation'): UserError {
  const { holder, remedy } = transformer.cacheLimit!;
  const sized = (count: number): string =>
    `${count.toLocaleString('en')} tokens (${formatBytes(count * transformer.bytesPerToken)})`;
  return new UserError(
    'out-of-memory',
    `${what} needs a KV cache of ${sized(tokens)}, and ${holder} has room for ${sized(mostTokens(transformer))}. ` +
      `Lower the token limit, shorten the prompt, or choose ${remedy}.`,
  );
}

export function cacheBytes({ bytesPerToken }: Transformer, cache: KvCache | undefined): number {
  return cache ? cache.rows * cache.capacity * bytesPerToken : 0;
}

/** A sequence to feed. It ends when all its ids are fed, so it goes on for as long as `take` adds to them. */
export interface Job extends Sequence {
  ids: number[];
  priority: 'interactive' | 'background';
  wants: 'prediction' | 'distribution' | 'hidden';
  /** The first position whose output is still needed. Earlier ones may come from a cache. */
  firstWanted: number;
  /** The id whose log-probability is wanted after a position. */
  targetAt?(position: number): number;
  /** A read-out has at most so many ids. It is brief, so it may end in its own cache, without a row of the batch. */
  readsTo?: number;
  /** How many more tokens may be guessed after the next one. */
  mostGuesses?(): number;
  take(output: Output): void;
  /** Set by `end`, or by the owner to cancel. */
  ended: boolean;
  onEnd(error?: unknown): void;
}

export function end(job: Job, error?: unknown): void {
  if (job.ended) return;
  job.ended = true;
  job.onEnd(error);
}

/** Beyond this the squares in a norm overflow, and the model would go on from zeros. */
const MAX_STEERING = 1e16;

export function contextFull({ name, contextLength }: ModelInfo, tokens: number): UserError {
  const sizes = `${tokens} tokens, and ${name} has room for ${contextLength}`;
  return new UserError(
    'context-full',
    `The conversation needs ${sizes}. Shorten the prompt or lower the token limit.`,
  );
}

export function checkIds(info: ModelInfo, ids: readonly number[]): void {
  const unknown = ids.find((id) => !Number.isInteger(id) || id < 0 || id >= info.vocabSize);
  if (unknown !== undefined) throw new UserError('bad-input', `${info.name} has no token ${unknown}.`);
}

export function checkSampling(temperature: number, topP: number): void {
  if (!(temperature >= 0 && topP > 0 && topP <= 1))
    throw new UserError('bad-input', 'A temperature is 0 or more, and a top-p above 0 and up to 1.');
}

export function checkSpan({ ids: { length } }: Context, from: number, to: number): void {
  if (![from, to].every(Number.isInteger) || from < 0 || from >= to || to > length)
    throw new UserError('bad-input', `Tokens ${from} to ${to} are no span of a text of ${length}.`);
}

function checkSteer(
  { name, layers, hiddenSize }: ModelInfo,
  { layer, vector, from, to }: Steer,
): KeyedSteer | undefined {
  if (!Number.isInteger(layer) || layer < 0 || layer >= layers) {
    throw new UserError(
      'bad-input',
      `Layer ${layer} is out of range: ${name} has layers 0 to ${layers - 1}.`,
    );
  }
  if (vector.length !== hiddenSize) {
    throw new UserError(
      'bad-input',
      `The steering vector has ${vector.length} values, and ${name} needs ${hiddenSize}.`,
    );
  }
  if (!Number.isInteger(from) || from < 0)
    throw new UserError('bad-input', `Steering can't start at position ${from}.`);
  if (to !== undefined && !(Number.isInteger(to) && to >= from))
    throw new UserError('bad-input', `Steering that starts at position ${from} can't end at ${to}.`);
  if (!vector.every((value) => Math.abs(value) <= MAX_STEERING)) {
    throw new UserError(
      'non-finite',
      'The steering vector is too long to compute with, or not finite. Lower α.',
    );
  }
  // α = 0 is no steering: the same computation, from the same caches.
  if (vector.every((value) => value === 0)) return undefined;
  return { layer, vector: vector.slice(), from, to, key: `${layer}:${hashOf(bytesOf(vector))}` };
}

/** Refuses what the model can't compute, and copies the rest, so that a caller's later changes reach no cache. */
export function checkContext(info: ModelInfo, { ids, steer }: Context): Sequence {
  if (ids.length === 0) throw new UserError('bad-input', 'The prompt is empty.');
  if (ids.length > info.contextLength) throw contextFull(info, ids.length);
  checkIds(info, ids);
  const steers = steersIn({ steer }).flatMap((each) => checkSteer(info, each) ?? []);
  return { ids: [...ids], steer: steers.length > 0 ? steers.sort((a, b) => a.layer - b.layer) : undefined };
}
