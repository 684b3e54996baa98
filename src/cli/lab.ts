import { type DeferredLab, deferredLab } from '../library/lab.ts';
import { optionsFor } from '../library/options.ts';
import type { OpenOptions } from '../library/types.ts';
import { interruptible } from './long-job.ts';
import { printing } from './terminal.ts';

/** The library's lab, printing what it reports. Ctrl-C stops a job once that has a log to leave in order. */
export function labFor(flags: Omit<OpenOptions, 'signal'>): DeferredLab {
  // The flag `--signal` is a measure of uncertainty, and no AbortSignal.
  return deferredLab({ ...optionsFor('open', flags), signal: undefined, ...printing() }, interruptible);
}
