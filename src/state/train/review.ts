/** The review of a seeded sample of the open traces. */
import { create } from 'zustand';
import { persist } from 'zustand/middleware';
import { blobSource } from '../../io/source.ts';
import type { Trace } from '../../retrace/format.ts';
import {
  newReview,
  readReview,
  type Review,
  type Verdict,
  verdictOf,
  withVerdict,
} from '../../retrace/review.ts';
import { createTask } from '../task.ts';
import { runJob } from '../worker-client.ts';
import { useTraces } from './traces.ts';

export const MOST_REVIEWED = 10_000;
export const REVIEW_FILE = 'review.json';

/** By the name of the file of traces. A verdict belongs to a trace's text, so files of one name can't mix them up. */
export const useReviews = create<{ reviews: Review[] }>()(
  persist(() => ({ reviews: [] as Review[] }), { name: 'thinktwice.reviews', version: 1 }),
);

/** `at` is the sample's length once the last trace is passed. */
export const useSample = create<{ sample?: Trace[]; at: number }>(() => ({ at: 0 }));

export const sampleTask = createTask();
export const reviewFileTask = createTask();

export function reviewOf(name: string, { reviews } = useReviews.getState()): Review {
  return reviews.find(({ traces }) => traces === name) ?? newReview(name);
}

export const begunReviews = ({ reviews } = useReviews.getState()): Review[] =>
  reviews.filter(({ verdicts }) => Object.keys(verdicts).length > 0);

const current = (): Review => reviewOf(useTraces.getState().file?.name ?? '');

function keep(review: Review): void {
  useReviews.setState(({ reviews }) => ({
    reviews: [...reviews.filter(({ traces }) => traces !== review.traces), review],
  }));
}

/** Draws the sample, and goes to its first trace that has no verdict. */
export function drawSample(change: Partial<Pick<Review, 'seed' | 'size'>> = {}): Promise<void> {
  const { file } = useTraces.getState();
  const review = { ...current(), ...change };
  keep(review);
  return sampleTask.start(async (watch) => {
    if (!file) return;
    const size = Math.min(review.size, MOST_REVIEWED);
    const sample = await runJob('traceSample', { file, seed: review.seed, size }, watch);
    const open = sample.findIndex((trace) => !verdictOf(review, trace));
    useSample.setState({ sample, at: open < 0 ? sample.length : open });
  });
}

export function step(by: number): void {
  useSample.setState(({ sample = [], at }) => ({ at: Math.max(0, Math.min(sample.length, at + by)) }));
}

/** Records a verdict and goes on. Without one, it clears the current trace's verdict and stays. */
export function judge(verdict?: Verdict): void {
  const { sample, at } = useSample.getState();
  const trace = sample?.[at];
  if (!trace) return;
  keep(withVerdict(current(), trace, verdict));
  if (verdict) step(1);
}

/** Takes over a saved review's sample. Its verdicts join those made here. */
export function openReview(file: File): Promise<void> {
  return reviewFileTask.start(async () => {
    const { seed, size, verdicts } = await readReview(blobSource(file.name, file));
    keep({ ...current(), verdicts: { ...current().verdicts, ...verdicts } });
    await drawSample({ seed, size });
  });
}

useTraces.subscribe(({ file }, before) => {
  if (file === before.file) return;
  sampleTask.cancel();
  useSample.setState({ sample: undefined, at: 0 });
});
