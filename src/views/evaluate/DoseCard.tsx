import { type ReactNode, useState } from 'react';
import { MEASURE_NAMES } from '../../report/caption.ts';
import { doseResponse } from '../../report/dose.ts';
import { doseFigure, type DoseMetric } from '../../report/figures/dose.ts';
import type { Analysis } from '../../report/report.ts';
import { Segmented } from '../controls/fields.tsx';
import { FigureCard } from './FigureCard.tsx';

/** Thinking and score against α, at one layer at a time. */
export function DoseCard({ analysis }: { analysis: Analysis }): ReactNode {
  const [metric, setMetric] = useState<DoseMetric>('markers');
  const [picked, setPicked] = useState<string>();
  const { layers } = doseResponse(analysis);
  const shown = layers.find(({ name }) => name === picked) ?? layers[0];
  if (!shown) return null;
  return (
    <FigureCard
      draw={(look) => doseFigure(analysis, shown.layer, metric, look)}
      note="Bands are 95% intervals."
    >
      <div className="row figure-controls">
        <Segmented
          label="Against α"
          value={metric}
          options={[
            { value: 'markers', label: 'Markers' },
            { value: 'length', label: 'Length' },
            { value: 'score', label: MEASURE_NAMES[analysis.measure], disabled: !shown.curves[0]![0]!.score },
          ]}
          onChange={setMetric}
        />
        {layers.length > 1 && (
          <Segmented
            label="At"
            value={shown.name}
            options={layers.map(({ name }) => ({ value: name, label: name }))}
            onChange={setPicked}
          />
        )}
      </div>
    </FigureCard>
  );
}
