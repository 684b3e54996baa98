import { retry } from 'es-toolkit/function/retry';
import { UserError } from '../core/errors.ts';

/** A failure that is worth a retry: a dropped connection, a busy server. */
export class TransientError extends UserError {
  constructor(
    message: string,
    /** The wait that the server asked for, as in Retry-After. */
    readonly retryAfterMs = 0,
  ) {
    super('download-failed', message);
  }
}

export interface RetryPolicy {
  /** The backoff before each retry. */
  delaysMs: readonly number[];
  /** A connection that sends nothing for this long counts as lost. */
  idleTimeoutMs: number;
}

export const HUB_RETRY_POLICY: RetryPolicy = {
  delaysMs: [250, 1000, 2000, 4000, 8000, 16_000],
  idleTimeoutMs: 60_000,
};

/** A server that asks for a longer wait is not retried. The hub's rate limit has a window of five minutes. */
export const MAX_RETRY_AFTER_MS = 300_000;

/** Retries `attempt` after a `TransientError`. An attempt that makes progress can restart the backoff. */
export function withRetries<T>(
  attempt: (resetBackoff: () => void) => Promise<T>,
  delaysMs: readonly number[],
  { signal, onWait }: { signal?: AbortSignal; onWait?: (milliseconds: number) => void } = {},
): Promise<T> {
  let failures = 0;
  return retry(() => attempt(() => (failures = 0)), {
    signal,
    shouldRetry: (error) =>
      !signal?.aborted &&
      failures < delaysMs.length &&
      error instanceof TransientError &&
      error.retryAfterMs <= MAX_RETRY_AFTER_MS,
    delay(_attempts, error) {
      const wait = Math.max(delaysMs[failures++]!, (error as TransientError).retryAfterMs);
      onWait?.(wait);
      return wait;
    },
  }).catch((error: unknown) => {
    // After an abort the library throws the last failure, and callers look for the signal's reason.
    signal?.throwIfAborted();
    throw error;
  });
}
