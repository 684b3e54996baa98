import type { ReactNode } from 'react';
import { HEAT_STEPS, useSignal } from './heat.ts';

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
