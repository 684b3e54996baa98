/** Text coloured by its uncertainty. */
import { createContext, type ReactNode, use, useMemo } from 'react';
import { type RunToken, signalIn } from '../../core/run.ts';
import type { Settings } from '../../core/settings.ts';
import { useSettings } from '../../state/settings.ts';
import { type SignalInfo, signalOf } from '../../utd/signals.ts';
import { PAPER_PRESET } from '../../utd/threshold.ts';

/** The colours are `--heat-0` and up in tokens.css. */
const HEAT_STEPS = 7;

export interface Signal extends SignalInfo {
  name: string;
}

/** Around a run that is shown by its own signal, which may be a plug-in's, and not by the page's. */
export const RecordedSettings = createContext<Settings | undefined>(undefined);

const FIRST_SIGNAL: Signal = { name: PAPER_PRESET.signal, ...signalOf(PAPER_PRESET) };

/** The signal that is drawn against τ. */
export function useGateSignal(): Signal {
  const own = useSettings((settings) => settings.signal);
  const { signal = own, plugins } = use(RecordedSettings) ?? {};
  return useMemo(() => ({ name: signal, ...signalOf({ signal, plugins }) }), [signal, plugins]);
}

/** The signal that colours the text: the gate's, if each token has it. */
export function useSignal(): Signal {
  const gates = useGateSignal();
  return gates.readAt ? FIRST_SIGNAL : gates;
}

export const signalValue = (token: RunToken, { name }: Signal): number => signalIn(token, name) ?? 0;

export function heatStep(token: RunToken, signal: Signal): number {
  const last = HEAT_STEPS - 1;
  return Math.max(0, Math.min(last, Math.floor((last * signalValue(token, signal)) / signal.high)));
}

export function HeatLegend(): ReactNode {
  const { label, unit, high } = useSignal();
  return (
    <p className="heat-legend hint number">
      <span>
        {label} {unit && `(${unit})`}
      </span>
      <span>0</span>
      <span className="heat-swatches" role="img" aria-label="from no colour to deep orange at">
        {Array.from({ length: HEAT_STEPS }, (_, step) => (
          <span key={step} className={`heat-${step}`} />
        ))}
      </span>
      <span>{high}+</span>
    </p>
  );
}
