import type { Signal } from '../../core/settings.ts';

/** The colours are `--heat-0` and up in tokens.css. */
export const HEAT_STEPS = 7;

interface SignalScale {
  label: string;
  unit: string;
  /** The value at which the last colour starts. Fixed, so that colours compare between runs. */
  hottest: number;
  /** The least that an axis spans. */
  axis: number;
  /** The end of τ's slider. */
  mostTau: number;
}

export const SCALES: Record<Signal, SignalScale> = {
  surprisal: { label: 'Surprisal', unit: 'nats', hottest: 2.4, axis: 2, mostTau: 3 },
  entropy: { label: 'Entropy', unit: 'nats', hottest: 4.2, axis: 3, mostTau: 5 },
  margin: { label: 'Margin', unit: '1 − p₁ + p₂', hottest: 0.9, axis: 1, mostTau: 1 },
};

export function heatStep(value: number, signal: Signal): number {
  const last = HEAT_STEPS - 1;
  return Math.max(0, Math.min(last, Math.floor((last * value) / SCALES[signal].hottest)));
}
