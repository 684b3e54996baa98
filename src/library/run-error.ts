import { UserError } from '../core/errors.ts';
import type { Run } from '../core/run.ts';

/** A run that failed on the way. `run` holds the phases that were finished. */
export class RunError extends UserError {
  constructor(readonly run: Run) {
    super(run.error!.code, run.error!.message);
  }
}
