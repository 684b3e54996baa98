import type { Command } from 'commander';
import { DEFAULT_CONCURRENCY } from '../core/job.ts';
import { wholeFlag } from './number-flags.ts';

const MAX_CONCURRENCY = 256;

export function addConcurrencyOption(command: Command): Command {
  const parseConcurrency = wholeFlag(1, MAX_CONCURRENCY);
  return command.option('--concurrency <n>', 'questions in flight', parseConcurrency, DEFAULT_CONCURRENCY);
}
