import { signalOf } from '../../utd/signals.ts';

/** The colours are `--heat-0` and up in tokens.css. */
export const HEAT_STEPS = 7;

export function heatStep(value: number, signal: string): number {
  const last = HEAT_STEPS - 1;
  return Math.max(0, Math.min(last, Math.floor((last * value) / signalOf({ signal }).high)));
}
