import { memo, type ReactNode } from 'react';
import { Area, CartesianGrid, ComposedChart, Line, XAxis, YAxis } from 'recharts';
import { roundTicks, TICK } from '../charts/ticks.ts';

/** The room around the plot, in pixels. What is laid over the curve relies on it. */
export const INSET = { top: 10, right: 8, bottom: 22, left: 30 };

interface Props {
  values: number[];
  means: (number | null)[];
  /** The tokens that the x axis spans. */
  span: number;
  top: number;
}

/** Knows nothing of τ or the pointer, so that neither makes the chart draw again. */
export const Curve = memo(function Curve({ values, means, span, top }: Props): ReactNode {
  const points = values.map((value, index) => ({ token: index + 1, value, mean: means[index] }));
  // Half a token at each end, so that the first and last steps are as wide as the others.
  const padded = [
    { token: 0.5, value: values[0] },
    ...points,
    { token: values.length + 0.5, value: values.at(-1) },
  ];
  const lonely = means.filter((mean) => mean !== null).length === 1;
  return (
    <ComposedChart
      responsive
      width="100%"
      height="100%"
      data={padded}
      margin={{ top: INSET.top, right: INSET.right, bottom: 0, left: 0 }}
      accessibilityLayer={false}
    >
      <CartesianGrid vertical={false} stroke="var(--rule)" />
      <XAxis
        dataKey="token"
        type="number"
        domain={[0.5, span + 0.5]}
        ticks={[1, ...roundTicks(span, 7, 2).slice(1)]}
        height={INSET.bottom}
        tick={TICK}
        tickSize={3}
        stroke="var(--rule-strong)"
      />
      <YAxis
        domain={[0, top]}
        ticks={roundTicks(top, 6, 0)}
        allowDataOverflow
        width={INSET.left}
        tick={TICK}
        tickSize={2}
        tickLine={false}
        axisLine={false}
      />
      <Area
        dataKey="value"
        type="step"
        stroke="none"
        fill="var(--bars)"
        fillOpacity={1}
        activeDot={false}
        isAnimationActive={false}
      />
      <Line
        dataKey="mean"
        stroke="var(--ink)"
        strokeWidth={2}
        strokeLinejoin="round"
        dot={lonely}
        activeDot={false}
        isAnimationActive={false}
      />
    </ComposedChart>
  );
});
