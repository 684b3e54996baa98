/** The review of a seeded sample of the open traces. */
import { attempt } from 'es-toolkit/util/attempt';
import { create } from 'zustand';
import { persist } from 'zustand/middleware';
import { UserError } from '../../core/errors.ts';
import { blobSource } from '../../io/source.ts';
import type { Trace } from '../../retrace/format.ts';
import {
  joinReviews,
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

const STORAGE_KEY = 'thinktwice.reviews';

interface ReviewsState {
  /** By the name of the file of traces. A verdict belongs to a trace's text, so files of one name can't mix them up. */
  reviews: Review[];
  /** The browser had no room for the last change, which is only in this tab. */
  unsaved?: boolean;
}

export const useReviews = create<ReviewsState>()(
  persist((): ReviewsState => ({ reviews: [] }), {
    name: STORAGE_KEY,
    version: 1,
    partialize: ({ reviews }) => ({ reviews }),
    merge(stored, now) {
      const { reviews = [] } = (stored ?? {}) as Partial<ReviewsState>;
      return { ...now, reviews: now.unsaved ? joinReviews(now.reviews, reviews).reviews : reviews };
    },
  }),
);

globalThis.addEventListener?.(
  'storage',
  ({ key }) => key === STORAGE_KEY && void useReviews.persist.rehydrate(),
);

/** Changes what is stored now, and not this tab's copy, which another tab may have outdated. */
export function changeReviews(change: (reviews: Review[]) => Review[]): void {
  void useReviews.persist.rehydrate();
  const reviews = change(useReviews.getState().reviews);
  try {
    useReviews.setState({ reviews, unsaved: false });
  } catch {
    // The state is set before it is stored, so this holds although storing fails again.
    attempt(() => useReviews.setState({ unsaved: true }));
  }
}

/** `at` is the sample's length once the last trace is passed. */
export const useSample = create<{ sample?: Trace[]; at: number; note?: string }>(() => ({ at: 0 }));

export const sampleTask = createTask();
export const reviewFileTask = createTask();

export function reviewOf(name: string, { reviews } = useReviews.getState()): Review {
  return reviews.find(({ traces }) => traces === name) ?? newReview(name);
}

export const begunReviews = ({ reviews } = useReviews.getState()): Review[] =>
  reviews.filter(({ verdicts }) => Object.keys(verdicts).length > 0);

const current = (): Review => reviewOf(useTraces.getState().file?.name ?? '');

function changeCurrent(change: (review: Review) => Review): void {
  changeReviews((reviews) => {
    const review = change(current());
    return [...reviews.filter(({ traces }) => traces !== review.traces), review];
  });
}

/** Draws the sample, and goes to its first trace that has no verdict. */
export function drawSample(change: Partial<Pick<Review, 'seed' | 'size'>> = {}): Promise<void> {
  const { file } = useTraces.getState();
  changeCurrent((review) => ({ ...review, ...change }));
  const review = current();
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
  changeCurrent((review) => withVerdict(review, trace, verdict));
  if (verdict) step(1);
}

/** Takes over a saved review's sample, and its verdicts on the traces that have none here. */
export function openReview(given: File): Promise<void> {
  return reviewFileTask.start(async (watch) => {
    const { traces, seed, size, verdicts } = await readReview(blobSource(given.name, given));
    const { file } = useTraces.getState();
    const keys = Object.keys(verdicts);
    if (!file || (keys.length > 0 && !(await runJob('holdsAnyTrace', { file, keys }, watch))))
      throw new UserError(
        'bad-input',
        `${given.name} reviews ${file ? `other traces than those in ${file.name}` : 'traces'}. Open ${traces || 'them'} first.`,
      );
    changeCurrent((review) => ({ ...review, verdicts: { ...verdicts, ...review.verdicts } }));
    const differing = keys.filter((key) => current().verdicts[key] !== verdicts[key]).length;
    useSample.setState({
      note:
        differing > 0
          ? `${given.name} differs from you on ${differing} of its traces. Your verdicts stand.`
          : undefined,
    });
    await drawSample({ seed, size });
  });
}

useTraces.subscribe(({ file }, before) => {
  if (file === before.file) return;
  sampleTask.cancel();
  useSample.setState({ sample: undefined, at: 0, note: undefined });
});
