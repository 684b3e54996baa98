import type { Output } from '../transformer.ts';
import type { Sequence } from './sequence.ts';

/** A sequence to feed. It ends when all its ids are fed, so it goes on for as long as `take` adds to them. */
export interface Job extends Sequence {
  ids: number[];
  priority: 'interactive' | 'background';
  wants: 'prediction' | 'distribution' | 'hidden';
  /** The first position whose output is still needed. Earlier ones may come from a cache. */
  firstWanted: number;
  /** The id whose log-probability is wanted after a position. */
  asks?(position: number): number;
  take(output: Output): void;
  /** Set by `end`, or by the owner to cancel. */
  ended: boolean;
  onEnd(error?: unknown): void;
}

export function end(job: Job, error?: unknown): void {
  if (job.ended) return;
  job.ended = true;
  job.onEnd(error);
}
