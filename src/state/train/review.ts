/** The review of a seeded sample of the open traces. */
import { create } from 'zustand';
import { UserError } from '../../core/errors.ts';
import { blobSource } from '../../io/source.ts';
import { type Trace, traceKey } from '../../retrace/format.ts';
import { newReview, readReview, type Review, type Verdict, verdictOf } from '../../retrace/review.ts';
import { announce, keepCurrent } from '../stored-work.ts';
import { createTask } from '../task.ts';
import { runJob } from '../worker-client.ts';
import {
  joinReviews,
  keepPending,
  readPending,
  readReviews,
  type ReviewRecord,
  SAMPLE,
  withRecords,
  writeRecords,
} from './review-records.ts';
import { useTraces } from './traces.ts';

export const MOST_REVIEWED = 10_000;
export const REVIEW_FILE = 'review.json';

interface ReviewsState {
  /** By the name of the file of traces. A verdict belongs to a trace's text, so files of one name can't mix them up. */
  reviews: Review[];
  /** The browser had no room for the last changes, which are only in this tab. */
  unsaved?: boolean;
  sample?: Trace[];
  /** The sample's length once the last trace is passed. */
  at: number;
  note?: string;
}

export const useReviews = create<ReviewsState>(() => ({ reviews: [], at: 0 }));

export const sampleTask = createTask();
export const reviewsTask = createTask();

/** Changes that are not stored yet. Each write tries them all again. */
const pending = new Set<ReviewRecord>(readPending());

async function storePending(): Promise<void> {
  const records = [...pending];
  try {
    await writeRecords(records);
  } catch {
    return useReviews.setState({ unsaved: true });
  }
  for (const written of records) pending.delete(written);
  keepPending(pending);
  useReviews.setState({ unsaved: false });
  announce('reviews');
}

async function reread(): Promise<void> {
  if (pending.size > 0) await storePending();
  const stored = await readReviews();
  useReviews.setState({ reviews: withRecords(stored, pending) });
}

export const refreshReviews = (): Promise<void> => reviewsTask.start(reread);

keepCurrent('reviews', refreshReviews);

function change(record: ReviewRecord): Promise<void> {
  keepPending(pending.add(record));
  useReviews.setState(({ reviews }) => ({ reviews: withRecords(reviews, [record]) }));
  return storePending();
}

/** The user's verdicts stand where the two differ. Counts the reviews that brought any. */
export async function addReviews(others: Review[]): Promise<number> {
  const added = await joinReviews(others).catch(() => {
    throw new UserError('storage-full', 'The browser has no room for these verdicts. Delete a stored model.');
  });
  announce('reviews');
  await reread();
  return added;
}

export function reviewOf(name: string, { reviews } = useReviews.getState()): Review {
  return reviews.find(({ traces }) => traces === name) ?? newReview(name);
}

export const begunReviews = ({ reviews } = useReviews.getState()): Review[] =>
  reviews.filter(({ verdicts }) => Object.keys(verdicts).length > 0);

const current = (): Review => reviewOf(useTraces.getState().file?.name ?? '');

/** Draws the sample, and goes to its first trace that has no verdict. */
export function drawSample(wanted?: Partial<Pick<Review, 'seed' | 'size'>>): Promise<void> {
  const { file } = useTraces.getState();
  const { traces, seed, size } = { ...current(), ...wanted };
  if (wanted) void change([[traces, SAMPLE], { seed, size }]);
  return sampleTask.start(async (watch) => {
    if (!file) return;
    const sample = await runJob('traceSample', { file, seed, size: Math.min(size, MOST_REVIEWED) }, watch);
    const open = sample.findIndex((trace) => !verdictOf(current(), trace));
    useReviews.setState({ sample, at: open < 0 ? sample.length : open });
  });
}

export function step(by: number): void {
  useReviews.setState(({ sample = [], at }) => ({ at: Math.max(0, Math.min(sample.length, at + by)) }));
}

/** Records a verdict and goes on. Without one, it clears the current trace's verdict and stays. */
export function judge(verdict?: Verdict): void {
  const { sample, at } = useReviews.getState();
  const trace = sample?.[at];
  if (!trace) return;
  void change([[current().traces, traceKey(trace)], verdict]);
  if (verdict) step(1);
}

/** Takes over a saved review's sample, and its verdicts on the traces that have none here. Throws if it fails. */
export async function openReview(given: File): Promise<void> {
  const review = await readReview(blobSource(given.name, given));
  const { traces, seed, size, verdicts } = review;
  const { file } = useTraces.getState();
  const keys = Object.keys(verdicts);
  if (!file || (keys.length > 0 && !(await runJob('holdsAnyTrace', { file, keys }))))
    throw new UserError(
      'bad-input',
      `${given.name} reviews ${file ? `other traces than those in ${file.name}` : 'traces'}. Open ${traces || 'them'} first.`,
    );
  await addReviews([{ ...review, traces: file.name }]);
  const differing = keys.filter((key) => current().verdicts[key] !== verdicts[key]).length;
  useReviews.setState({
    note:
      differing > 0
        ? `${given.name} differs from you on ${differing} of its traces. Your verdicts stand.`
        : undefined,
  });
  await drawSample({ seed, size });
}

/** A renamed file of traces gets the verdicts that it had under its other name. */
async function inheritVerdicts(file: File): Promise<void> {
  await reread();
  if (Object.keys(reviewOf(file.name).verdicts).length > 0) return;
  for (const review of begunReviews())
    if (await runJob('holdsAnyTrace', { file, keys: Object.keys(review.verdicts) }))
      await addReviews([{ ...review, traces: file.name }]);
}

useTraces.subscribe(({ file }, before) => {
  if (file === before.file) return;
  sampleTask.cancel();
  useReviews.setState({ sample: undefined, at: 0, note: undefined });
  if (file) void reviewsTask.start(() => inheritVerdicts(file));
});
