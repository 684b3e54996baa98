import type { ReactNode } from 'react';
import type { Signal } from '../../core/settings.ts';
import { HEAT_STEPS, SCALES } from './heat.ts';

export function HeatLegend({ signal }: { signal: Signal }): ReactNode {
  const { label, unit, hottest } = SCALES[signal];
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
      <span>{hottest}+</span>
    </p>
  );
}
