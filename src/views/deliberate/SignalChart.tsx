import { ChevronsUpDown } from 'lucide-react';
import { type KeyboardEvent, memo, type PointerEvent, type ReactNode, useMemo } from 'react';
import { Area, CartesianGrid, ComposedChart, Line, XAxis, YAxis } from 'recharts';
import { type Phase, signalValues } from '../../core/run.ts';
import { pointsOf } from '../charts/thin.ts';
import { roundTicks, TICK } from '../charts/ticks.ts';
import { useSignal } from '../runs/heat.tsx';
import { useMarkers } from '../runs/thinking.tsx';
import { pointAt, usePointed } from './DraftText.tsx';

/** The room around the plot, in pixels. What is laid over the curve relies on it. */
const INSET = { top: 10, right: 8, bottom: 22, left: 30 };

interface CurveProps {
  values: number[];
  means: (number | null)[];
  /** The tokens that the x axis spans. */
  span: number;
  top: number;
}

/** Knows nothing of τ or the pointer, so that neither makes the chart draw again. */
const Curve = memo(function Curve({ values, means, span, top }: CurveProps): ReactNode {
  // Half a token at each end, so that the first and last steps are as wide as the others.
  const padded = [
    { x: 0.5, y: values[0] },
    ...pointsOf(values),
    { x: values.length + 0.5, y: values.at(-1) },
  ];
  const line = pointsOf(means);
  return (
    <ComposedChart
      responsive
      width="100%"
      height="100%"
      margin={{ top: INSET.top, right: INSET.right, bottom: 0, left: 0 }}
      accessibilityLayer={false}
    >
      <CartesianGrid vertical={false} stroke="var(--rule)" />
      <XAxis
        dataKey="x"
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
        data={padded}
        dataKey="y"
        type="step"
        stroke="none"
        fill="var(--bars)"
        fillOpacity={1}
        activeDot={false}
        isAnimationActive={false}
      />
      <Line
        data={line}
        dataKey="y"
        stroke="var(--ink)"
        strokeWidth={2}
        strokeLinejoin="round"
        dot={line.length === 1}
        activeDot={false}
        isAnimationActive={false}
      />
    </ComposedChart>
  );
});

interface ThresholdLineProps {
  tau: number;
  /** The value at the top of the plot, which is this line's parent. */
  top: number;
  onChange: (tau: number) => void;
}

/** The τ line, moved by dragging or with the arrow keys. */
function ThresholdLine({ tau, top, onChange }: ThresholdLineProps): ReactNode {
  const move = (value: number): void => onChange(Math.round(100 * Math.max(0, Math.min(top, value))) / 100);
  const drag = ({ currentTarget: line, pointerId, clientY }: PointerEvent): void => {
    if (!line.hasPointerCapture(pointerId)) return;
    const plot = line.parentElement!.getBoundingClientRect();
    move((top * (plot.bottom - clientY)) / plot.height);
  };
  const press = (event: KeyboardEvent): void => {
    const steps = {
      ArrowUp: 1,
      ArrowRight: 1,
      ArrowDown: -1,
      ArrowLeft: -1,
      PageUp: 10,
      PageDown: -10,
      Home: -Infinity,
      End: Infinity,
    }[event.key];
    if (steps === undefined) return;
    event.preventDefault();
    move(tau + steps / 100);
  };
  return (
    <div
      className="threshold"
      style={{ bottom: `${100 * Math.min(1, tau / top)}%` }}
      role="slider"
      aria-label="τ line"
      aria-orientation="vertical"
      aria-valuemin={0}
      aria-valuemax={Math.max(top, tau)}
      aria-valuenow={tau}
      tabIndex={0}
      onPointerDown={({ currentTarget, pointerId }) => currentTarget.setPointerCapture(pointerId)}
      onPointerMove={drag}
      onKeyDown={press}
    >
      <span className="threshold-grip number">
        τ {tau.toFixed(2)} {tau > top && '(above)'}
        <ChevronsUpDown aria-hidden />
      </span>
    </div>
  );
}

/** While a draft streams, its axis grows by this many tokens at a time. */
const GROWTH = 32;

const percent = (share: number): string => `${100 * share}%`;

function PointedMark({ span }: { span: number }): ReactNode {
  const { index = span } = usePointed();
  return (
    index < span && (
      <div className="chart-pointed" style={{ left: percent(index / span), width: percent(1 / span) }} />
    )
  );
}

interface Props {
  phase: Phase;
  means: (number | null)[];
  window: number;
  tau: number;
  firedAt: number | null;
  kept: number;
  streaming: boolean;
  onTau: (tau: number) => void;
}

/** The draft's uncertainty, its window mean, and τ. */
export function SignalChart({
  phase,
  means,
  window,
  tau,
  firedAt,
  kept,
  streaming,
  onTau,
}: Props): ReactNode {
  const { tokens, thinking } = phase;
  const markers = useMarkers(phase);
  const { name: signal, label, unit, axis } = useSignal();
  const values = useMemo(() => signalValues(tokens, signal), [tokens, signal]);
  const top = useMemo(
    () => Math.ceil(2 * values.reduce((most, value) => Math.max(most, value), axis)) / 2,
    [values, axis],
  );
  const span = streaming ? GROWTH * Math.floor(values.length / GROWTH + 1) : Math.max(values.length, 2);
  const point = ({ currentTarget, clientX, buttons, pointerType }: PointerEvent): void => {
    if (buttons !== 0 && pointerType === 'mouse') return;
    const plot = currentTarget.getBoundingClientRect();
    const index = Math.floor((span * (clientX - plot.left)) / plot.width);
    pointAt(index >= 0 && index < values.length ? index : undefined);
  };
  const windowFrom = Math.max(0, (firedAt ?? 0) - window + 1);
  return (
    <figure className="stack signal-chart">
      <figcaption className="row chart-key hint">
        <span>
          <i className="key-value" /> {label} of each token {unit && `(${unit})`}
        </span>
        <span>
          <i className="key-mean" /> mean of the last {window}
        </span>
        {thinking && (
          <span>
            <i className="key-thinking" /> thinking
          </span>
        )}
        {markers.length > 0 && (
          <span>
            <i className="key-marker" /> Wait, Actually, Alternatively
          </span>
        )}
      </figcaption>
      <div className="chart-frame">
        <div className="chart-curve" aria-hidden>
          <Curve {...{ values, means, span, top }} />
        </div>
        <div
          className="chart-plot"
          style={INSET}
          onPointerMove={point}
          onPointerLeave={() => pointAt(undefined)}
        >
          {thinking && <div className="chart-thinking" style={{ width: percent(thinking.tokens / span) }} />}
          {markers.length > 0 && (
            <svg className="chart-markers" viewBox={`0 0 ${span} 1`} preserveAspectRatio="none" aria-hidden>
              <path d={markers.map(({ from }) => `M${from + 0.5} 0v1`).join('')} />
            </svg>
          )}
          {kept < values.length && <div className="chart-ghost" style={{ left: percent(kept / span) }} />}
          <PointedMark span={span} />
          {firedAt !== null && (
            <>
              <div
                className="chart-window"
                style={{
                  left: percent(windowFrom / span),
                  width: percent((firedAt + 1 - windowFrom) / span),
                }}
              />
              <div
                className="chart-fired"
                style={{
                  left: percent((firedAt + 0.5) / span),
                  bottom: percent((means[firedAt] ?? tau) / top),
                }}
              />
            </>
          )}
          <ThresholdLine {...{ tau, top }} onChange={onTau} />
        </div>
      </div>
    </figure>
  );
}
