import type { Run } from '../../core/run.ts';
import type { Feed } from '../../state/sources.ts';

/** One answer, as the curves and the table of Δ show it. */
export interface Series {
  label: string;
  colour: string;
  run?: Run;
  finished: boolean;
  /** Absent for the vanilla answer. */
  feed?: Feed;
}
