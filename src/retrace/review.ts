/** A person's verdicts on a seeded sample of traces. */
import { z } from 'zod';
import { UserError } from '../core/errors.ts';
import { fingerprint } from '../core/hash.ts';
import { parseJson, validateVersioned } from '../core/validate.ts';
import { formatBytes } from '../core/progress.ts';
import { type ByteSource, readText } from '../io/source.ts';
import { type Trace, traceKey } from './format.ts';

const KIND = 'thinktwice-review';
const VERSION = 1;
const MAX_BYTES = 50e6;

/** As many as the paper reviews. */
const DEFAULT_REVIEW_SIZE = 1000;

const VERDICTS = ['accept', 'reject'] as const;
export type Verdict = (typeof VERDICTS)[number];

export const reviewSchema = z.object({
  kind: z.literal(KIND),
  version: z.literal(VERSION),
  /** The name of the file of traces, for people. */
  traces: z.string(),
  seed: z.int().nonnegative(),
  size: z.int().positive(),
  /** By `traceKey`, so that a verdict can never fall on other text than the one that was read. */
  verdicts: z.record(z.string().regex(/^[0-9a-f]{16}$/), z.enum(VERDICTS)),
});
/** A review is plain JSON, saved by `JSON.stringify`. */
export type Review = z.infer<typeof reviewSchema>;

export function newReview(traces: string, { seed = 0, size = DEFAULT_REVIEW_SIZE } = {}): Review {
  return { kind: KIND, version: VERSION, traces, seed, size, verdicts: {} };
}

const notOne = (name: string): string => `${name} is not a review of traces`;

export function checkReviewSize({ name, size }: Pick<ByteSource, 'name' | 'size'>): void {
  if (size > MAX_BYTES)
    throw new UserError('bad-input', `${notOne(name)}: it is over ${formatBytes(MAX_BYTES)}.`);
}

export async function readReview(source: ByteSource): Promise<Review> {
  const { name } = source;
  checkReviewSize(source);
  const text = await readText(source);
  if (!text.includes(`"${KIND}"`))
    throw new UserError('bad-input', `${notOne(name)}. The Train tab saves one.`);
  return validateVersioned(reviewSchema, VERSION, parseJson(text, name), name);
}

export const verdictOf = (review: Review, trace: Trace): Verdict | undefined =>
  review.verdicts[traceKey(trace)];

/**
 * A uniform sample in random order, so that a review left half done is still a fair one. It does not
 * depend on the file's order, and starts with every smaller sample of its seed.
 */
export async function reviewSample(
  traces: AsyncIterable<Trace> | Iterable<Trace>,
  { seed, size }: Pick<Review, 'seed' | 'size'>,
): Promise<Trace[]> {
  let ranked = new Map<string, Trace>();
  const lowest = (): [string, Trace][] => [...ranked].sort(([a], [b]) => (a < b ? -1 : 1)).slice(0, size);
  for await (const trace of traces) {
    ranked.set(fingerprint([seed, traceKey(trace)]), trace);
    if (ranked.size >= 2 * size) ranked = new Map(lowest());
  }
  return lowest().map(([, trace]) => trace);
}

/** Leaves out the traces that the review rejects; `onLeftOut` gets each. */
export async function* withoutRejected(
  traces: AsyncIterable<Trace>,
  review: Review | undefined,
  onLeftOut?: (trace: Trace) => void,
): AsyncGenerator<Trace> {
  for await (const trace of traces) {
    if (review && verdictOf(review, trace) === 'reject') onLeftOut?.(trace);
    else yield trace;
  }
}
