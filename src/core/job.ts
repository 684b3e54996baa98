import type { ErrorCode } from './errors.ts';
import type { Watch } from './progress.ts';

export const DEFAULT_CONCURRENCY = 16;
export const MAX_CONCURRENCY = 256;

/** These failures belong to one question, and would happen again. Any other stops the job, and is not logged. */
export const QUESTION_FAILURES: ErrorCode[] = ['context-full', 'non-finite', 'bad-input'];

export interface JobOptions extends Watch {
  label: string;
  /** How many groups are in flight. */
  concurrency: number;
  /** Items that an earlier run finished, which count in the progress. */
  finished: number;
}

/**
 * The loop of a resumable job: the caller leaves out what its log holds, and `work` logs each result.
 * Groups run side by side, and the items of one group in order. An error stops the rest and is thrown
 * once they have settled; `signal` stops them without one.
 */
export async function runJob<Item>(
  groups: readonly (readonly Item[])[],
  work: (item: Item, signal: AbortSignal) => Promise<void>,
  { label, concurrency, finished, signal, onProgress }: JobOptions,
): Promise<{ stopped: boolean }> {
  const failure = new AbortController();
  const total = groups.reduce((sum, group) => sum + group.length, finished);
  const pending = groups.values();
  let done = finished;
  const report = (): void => onProgress?.({ label, unit: 'items', done, total });

  async function lane(): Promise<void> {
    // One signal per lane keeps each under Node's limit on listeners.
    const stop = AbortSignal.any(signal ? [signal, failure.signal] : [failure.signal]);
    try {
      for (const group of pending) {
        for (const item of group) {
          if (stop.aborted) return;
          await work(item, stop);
          done++;
          report();
        }
      }
    } catch (error) {
      if (error !== stop.reason) failure.abort(error);
    }
  }

  if (done < total) report();
  await Promise.all(Array.from({ length: concurrency }, lane));
  if (failure.signal.aborted) throw failure.signal.reason;
  return { stopped: done < total };
}
