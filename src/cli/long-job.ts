import type { Command } from 'commander';
import { DEFAULT_CONCURRENCY, MAX_CONCURRENCY } from '../core/job.ts';
import { wholeFlag } from './flags.ts';

export function addConcurrencyOption(command: Command): Command {
  const parseConcurrency = wholeFlag(1, MAX_CONCURRENCY);
  return command.option('--concurrency <n>', 'questions in flight', parseConcurrency, DEFAULT_CONCURRENCY);
}

const EXIT_CODES = { SIGINT: 130, SIGTERM: 143 } as const;

/** Turns Ctrl-C, or a job scheduler's SIGTERM, into an abort of `work`. A second one ends the process. */
export async function interruptible<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const stop = new AbortController();
  const onSignal = (name: keyof typeof EXIT_CODES): void => {
    process.exitCode = EXIT_CODES[name];
    if (stop.signal.aborted) process.exit();
    stop.abort();
  };
  for (const name of Object.keys(EXIT_CODES)) process.on(name, onSignal);
  try {
    return await work(stop.signal);
  } finally {
    for (const name of Object.keys(EXIT_CODES)) process.off(name, onSignal);
  }
}
