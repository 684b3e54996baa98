import type { ReactNode } from 'react';
import { signalOf } from '../../utd/signals.ts';
import { HEAT_STEPS } from './heat.ts';

export function HeatLegend({ signal }: { signal: string }): ReactNode {
  const { label, unit, high } = signalOf({ signal });
  return (
    <p className="heat-legend hint number">
      <span>
        {label} ({unit})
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
