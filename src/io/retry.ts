import { UserError } from '../core/errors.ts';
import { sleep } from './sleep.ts';

/** A failure that may pass: a dropped connection, a busy server. */
export class PassingError extends UserError {
  constructor(
    message: string,
    /** How long the server asked us to wait. */
    readonly waitMs = 0,
  ) {
    super('download-failed', message);
  }
}

export interface Patience {
  /** The wait before each new try. */
  delaysMs: readonly number[];
  /** A connection that sends nothing for this long counts as lost. */
  silenceMs: number;
}

export const PATIENCE: Patience = { delaysMs: [250, 1000, 2000, 4000, 8000, 16_000], silenceMs: 60_000 };

/** The hub counts requests over five minutes. */
export const LONGEST_WAIT_MS = 300_000;

/** Repeats `attempt` after passing errors. One that calls `advanced` starts the count of tries again. */
export async function withRetries<T>(
  attempt: (advanced: () => void) => Promise<T>,
  { delaysMs }: Patience,
  { signal, onWait }: { signal?: AbortSignal; onWait?: (milliseconds: number) => void } = {},
): Promise<T> {
  let failures = 0;
  for (;;) {
    try {
      return await attempt(() => (failures = 0));
    } catch (error) {
      signal?.throwIfAborted();
      const delay = delaysMs[failures++];
      if (!(error instanceof PassingError) || delay === undefined || error.waitMs > LONGEST_WAIT_MS)
        throw error;
      const wait = Math.max(delay, error.waitMs);
      onWait?.(wait);
      await sleep(wait, signal);
    }
  }
}
