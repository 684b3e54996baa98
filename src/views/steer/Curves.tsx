import type { ReactNode } from 'react';
import { signalValues } from '../../core/run.ts';
import { windowMeans } from '../../utd/threshold.ts';
import { LinesChart } from '../charts/LinesChart.tsx';
import { useSignal } from '../runs/heat.ts';
import type { Series } from './series.ts';

interface Props {
  series: Series[];
  window: number;
}

/** How unsure the model was along each answer. */
export function Curves({ series, window }: Props): ReactNode {
  const { name: signal, label, unit } = useSignal();
  const lines = series.flatMap(({ label: name, colour, run, finished }) => {
    const values = signalValues(run?.phases.at(-1)?.tokens ?? [], signal);
    if (values.length === 0) return [];
    const pointsOf = (ys: (number | null)[]): { x: number; y: number }[] =>
      ys.flatMap((y, at) => (y === null ? [] : [{ x: at + 1, y }]));
    const mean = values.reduce((sum, value) => sum + value) / values.length;
    return [
      { colour, points: pointsOf(values), faint: true },
      {
        colour,
        points: pointsOf(windowMeans(values, window, finished)),
        label: name,
        note: `mean ${mean.toFixed(2)}`,
      },
    ];
  });
  return (
    <section className="card insight" aria-label={`${label} curves`}>
      <div>
        <h2>{label} along each answer</h2>
        <p className="hint">
          In {unit}. Thin lines are single tokens, thick ones the mean of the last {window}.
        </p>
      </div>
      <LinesChart lines={lines} xLabel="token" description={`${label} by token`} />
    </section>
  );
}
