/** Reviews as the browser keeps them: a record for each verdict, so that no tab overwrites another's. */
import { z } from 'zod';
import { newReview, type Review, reviewSchema } from '../../retrace/review.ts';
import { database, type Schema } from '../database.ts';
import { readKept, writeKept } from '../kept.ts';

type Stored = Schema['reviews'];

/** Without a value, it takes a verdict back. */
export type ReviewRecord = [key: Stored['key'], value?: Stored['value']];

export const SAMPLE = 'sample';

/** Where an earlier release kept all reviews as one text. */
const EARLIER_KEY = 'thinktwice.reviews';

const PENDING_KEY = 'thinktwice.pending-verdicts';

const pendingSchema = z.array(
  z.object({
    key: z.tuple([z.string(), z.string()]),
    value: z
      .union([reviewSchema.shape.verdicts.valueType, reviewSchema.pick({ seed: true, size: true })])
      .optional(),
  }),
);

/** A reload aborts the database's unfinished writes, so the tab holds on to their records. */
export function keepPending(records: Iterable<ReviewRecord>): void {
  const kept = Array.from(records, ([key, value]) => ({ key, value }));
  writeKept(PENDING_KEY, kept, 'sessionStorage');
}

export function readPending(): ReviewRecord[] {
  const kept = pendingSchema.safeParse(readKept(PENDING_KEY, 'sessionStorage')).data ?? [];
  return kept.map(({ key, value }) => [key, value]);
}

export function withRecords(reviews: Review[], records: Iterable<ReviewRecord>): Review[] {
  const byName = new Map(reviews.map((review) => [review.traces, structuredClone(review)]));
  for (const [[traces, key], value] of records) {
    const review = byName.get(traces) ?? newReview(traces);
    byName.set(traces, review);
    if (typeof value === 'object') Object.assign(review, value);
    else if (value) review.verdicts[key] = value;
    else delete review.verdicts[key];
  }
  return [...byName.values()];
}

/** All or none. */
export async function writeRecords(records: ReviewRecord[]): Promise<void> {
  const { store, done } = (await database()).transaction('reviews', 'readwrite');
  await Promise.all([
    ...records.map(([key, value]) => (value ? store.put(value, key) : store.delete(key))),
    done,
  ]);
}

/** Adds what is not here yet, all or none. Counts the reviews that brought a verdict. */
export async function joinReviews(reviews: Review[]): Promise<number> {
  const { store, done } = (await database()).transaction('reviews', 'readwrite');
  const add = async ([key, value]: ReviewRecord): Promise<unknown> =>
    (await store.getKey(key)) === undefined && (await store.put(value!, key)) && key[1] !== SAMPLE;
  const joined = reviews.map(async ({ traces, seed, size, verdicts }) => {
    const entries = Object.entries({ ...verdicts, [SAMPLE]: { seed, size } });
    return (await Promise.all(entries.map(([key, value]) => add([[traces, key], value])))).some(Boolean);
  });
  const [brought] = await Promise.all([Promise.all(joined), done]);
  return brought.filter(Boolean).length;
}

/** The earlier release's reviews move in first. While there is no room for that, they stay where they are. */
export async function readReviews(): Promise<Review[]> {
  const earlier =
    z.object({ reviews: z.array(reviewSchema) }).safeParse(readKept(EARLIER_KEY)).data?.reviews ?? [];
  if (earlier.length > 0)
    await joinReviews(earlier).then(
      () => localStorage.removeItem(EARLIER_KEY),
      () => undefined,
    );
  const { store } = (await database()).transaction('reviews');
  const [keys, values] = await Promise.all([store.getAllKeys(), store.getAll()]);
  return withRecords(
    earlier,
    keys.map((key, at) => [key, values[at]]),
  );
}
