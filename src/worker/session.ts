import { UserError } from '../core/errors.ts';
import type { Lab } from '../methods/lab.ts';

let lab: Lab | undefined;

/** A worker holds one model for its whole life. */
export function openLab(opened: Lab): void {
  lab = opened;
}

export function currentLab(): Lab {
  if (!lab) throw new UserError('bad-input', 'No model is loaded. Load one first.');
  return lab;
}
