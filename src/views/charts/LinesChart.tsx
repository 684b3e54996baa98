import './charts.css';
import type { ReactNode } from 'react';
import { CartesianGrid, Line, LineChart, XAxis, YAxis } from 'recharts';
import { roundTicks } from './ticks.ts';

const TICK = { fill: 'var(--ink-faint)', fontSize: 11 };

export interface ChartLine {
  colour: string;
  points: { x: number; y: number }[];
  /** Only lines with a label are in the legend. */
  label?: string;
  /** Follows the label: the line's last value, or its mean. */
  note?: string;
  faint?: boolean;
  dashed?: boolean;
  dots?: boolean;
}

interface Props {
  lines: ChartLine[];
  xLabel: string;
  /** What the chart shows, for those who can't see it. */
  description: string;
}

/** Lines over whole numbers, with both axes from 0. */
export function LinesChart({ lines, xLabel, description }: Props): ReactNode {
  const most = (axis: 'x' | 'y'): number =>
    lines.reduce((top, { points }) => points.reduce((high, point) => Math.max(high, point[axis]), top), 0) ||
    1;
  const [right, top] = [most('x'), 1.05 * most('y')];
  return (
    <div className="stack lines-chart">
      <ul className="legend hint number">
        {lines.map(
          ({ label, note, colour, dashed }) =>
            label && (
              <li key={label}>
                <span aria-hidden style={{ borderTop: `2px ${dashed ? 'dotted' : 'solid'} ${colour}` }} />
                <b>{label}</b> {note}
              </li>
            ),
        )}
      </ul>
      <div className="lines-plot" role="img" aria-label={description}>
        <LineChart
          responsive
          width="100%"
          height="100%"
          margin={{ top: 8, right: 12, bottom: 0, left: 0 }}
          accessibilityLayer={false}
        >
          <CartesianGrid vertical={false} stroke="var(--rule)" />
          <XAxis
            dataKey="x"
            type="number"
            domain={[0, right]}
            ticks={roundTicks(right, 8, 1)}
            height={32}
            tick={TICK}
            tickSize={3}
            stroke="var(--rule-strong)"
            label={{ value: xLabel, position: 'insideBottom', offset: 2, ...TICK }}
          />
          <YAxis
            domain={[0, top]}
            ticks={roundTicks(top, 5, 0.01)}
            width={34}
            tick={TICK}
            tickLine={false}
            axisLine={false}
          />
          {lines.map(({ points, colour, faint, dashed, dots }, at) => (
            <Line
              key={at}
              data={points}
              dataKey="y"
              stroke={colour}
              strokeWidth={faint ? 1 : 2}
              strokeOpacity={faint ? 0.25 : 1}
              strokeDasharray={dashed ? '3 4' : undefined}
              strokeLinejoin="round"
              dot={(dots || points.length === 1) && { r: 3, fill: colour, strokeWidth: 0 }}
              activeDot={false}
              isAnimationActive={false}
            />
          ))}
        </LineChart>
      </div>
    </div>
  );
}
