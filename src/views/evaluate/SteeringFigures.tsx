import { type ReactNode, useState } from 'react';
import { sortedValues } from '../../core/values.ts';
import { describeEstimate } from '../../report/figures/plot.ts';
import { type HeatMetric, steeringHeatmap } from '../../report/figures/steering.ts';
import { tradeOffFigure } from '../../report/figures/trade-off.ts';
import { MEASURE_NAMES } from '../../report/caption.ts';
import { steeredArms } from '../../report/metrics.ts';
import type { Analysis } from '../../report/report.ts';
import { Segmented } from '../controls/fields.tsx';
import { FigureCard } from './FigureCard.tsx';

const asOptions = (values: (string | number)[]): { value: string; label: string }[] =>
  values.map((value) => ({ value: String(value), label: String(value) }));

/** The layer × α heatmap, of one source of Δ at a time. */
export function SteeringGrid({ analysis }: { analysis: Analysis }): ReactNode {
  const [wanted, setWanted] = useState<HeatMetric>('score');
  const [source, setSource] = useState<string>();
  const bySource = steeredArms(analysis);
  const arms = bySource.find(([arm]) => arm!.settings.source === source) ?? bySource[0];
  if (!arms) return null;
  const metrics = [
    { value: 'score', label: MEASURE_NAMES[analysis.measure], disabled: !arms.some((arm) => arm.score) },
    { value: 'over-reflection', label: 'Over-reflection', disabled: !arms.some((arm) => arm.overReflection) },
    { value: 'tokens', label: 'Tokens', disabled: false },
  ] as const;
  const unsteered = analysis.arms.find(({ method }) => method.baseline)?.score;
  const metric = metrics.find(({ value }) => value === wanted)!.disabled ? 'tokens' : wanted;
  return (
    <FigureCard
      note={unsteered && `Without steering, ${analysis.measure} is ${describeEstimate(unsteered)}.`}
      className="heat"
      draw={(look) => steeringHeatmap(analysis, arms, metric, look)}
    >
      <div className="figure-controls">
        <Segmented label="Show" value={metric} options={metrics} onChange={setWanted} />
        {bySource.length > 1 && (
          <Segmented
            label="Δ from"
            value={arms[0]!.settings.source}
            options={asOptions(bySource.map(([arm]) => arm!.settings.source))}
            onChange={setSource}
          />
        )}
      </div>
    </FigureCard>
  );
}

/** Reflection against over-reflection, at one layer at a time. */
export function TradeOff({ analysis }: { analysis: Analysis }): ReactNode {
  const [picked, setPicked] = useState<string>();
  const layers = sortedValues(
    steeredArms(analysis).flatMap((arms) => arms.map(({ settings }) => settings.layer)),
  );
  const layer = picked === undefined ? (analysis.chosenCell?.settings.layer ?? layers[0]) : Number(picked);
  if (layer === undefined) return null;
  return (
    <FigureCard
      draw={(look) => tradeOffFigure(analysis, layer, look)}
      note="Up and to the left is better. Lines follow α; crosses are 95% intervals."
    >
      {layers.length > 1 && (
        <Segmented label="At layer" value={String(layer)} options={asOptions(layers)} onChange={setPicked} />
      )}
    </FigureCard>
  );
}
