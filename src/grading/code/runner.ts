export interface Verdict {
  passed: boolean;
  /** Why the program failed. */
  detail?: string;
}

/**
 * Runs a Python program, which passes if it reaches its end. Whatever the program does is a verdict:
 * the promise rejects only when `signal` aborts or Python cannot start.
 */
export type CodeRunner = (program: string, signal?: AbortSignal) => Promise<Verdict>;

/** What one program may use. */
export const CODE_LIMITS = {
  /** Counted from when Python is ready. */
  seconds: 20,
  memoryBytes: 512 * 2 ** 20,
  /** Files live in memory, outside Python's heap. */
  fileBytes: 64 * 2 ** 20,
  /** Printed text is thrown away, and this much of an error is kept. */
  detailLength: 300,
  /** Programs that run at once, where there are as many cores. */
  concurrency: 4,
} as const;

/** What a browser fetches, from the page's own site, before the first program. */
export const PYTHON_BYTES = 13.6e6;

export const MAX_CODE_SECONDS = 3600;
