import { ChevronsUpDown } from 'lucide-react';
import { type KeyboardEvent, memo, type PointerEvent, type ReactNode, useMemo } from 'react';
import { type Phase, signalValues } from '../../core/run.ts';
import { pointsOf } from '../charts/thin.ts';
import { roundTicks } from '../charts/ticks.ts';
import { useGateSignal } from '../runs/heat.tsx';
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

const percent = (share: number): string => `${100 * share}%`;

/** Knows nothing of τ or the pointer, so that neither makes the chart draw again. */
const Curve = memo(function Curve({ values, means, span, top }: CurveProps): ReactNode {
  const bars = pointsOf(values);
  // Each step reaches halfway to the next point, and half a token at each end.
  const steps = bars.map(({ x, y }, at) => `V${top - y}H${(x + (bars[at + 1]?.x ?? x + 1)) / 2}`);
  const line = pointsOf(means).map(({ x, y }) => `${x} ${top - y}`);
  const levels = roundTicks(top, 6, 0);
  return (
    <div className="chart-curve hint number" style={INSET} aria-hidden>
      <svg viewBox={`0.5 0 ${span} ${top}`} preserveAspectRatio="none">
        <path className="curve-grid" d={levels.map((level) => `M0.5 ${top - level}h${span}`).join('')} />
        <path className="curve-bars" d={`M0.5 ${top}${steps.join('')}V${top}`} />
        {line.length > 0 && <path className="curve-mean" d={`M${line[0]}L${line.join('L')}`} />}
      </svg>
      {levels.map((level) => (
        <span key={level} className="curve-level" style={{ bottom: percent(level / top) }}>
          {level}
        </span>
      ))}
      {[1, ...roundTicks(span, 7, 2).slice(1)].map((token) => (
        <span key={token} className="curve-token" style={{ left: percent((token - 0.5) / span) }}>
          {token}
        </span>
      ))}
    </div>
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

export const axisSpan = (tokens: number, streaming: boolean): number =>
  streaming ? GROWTH * Math.floor(tokens / GROWTH + 1) : Math.max(tokens, 2);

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
  const { name: signal, label, unit, axis, readAt } = useGateSignal();
  const values = useMemo(() => signalValues(tokens, signal), [tokens, signal]);
  const readings = readAt ? means.flatMap((value, at) => (value === null ? [] : { at, value })) : [];
  const top = useMemo(
    () => Math.ceil(2 * values.reduce((most, value) => Math.max(most, value), axis)) / 2,
    [values, axis],
  );
  const span = axisSpan(values.length, streaming);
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
        {readAt ? (
          <span>
            <i className="key-reading" /> {label} ({unit}), read{' '}
            {readAt === 'end' ? 'at the end' : 'after each sentence'}
          </span>
        ) : (
          <>
            <span>
              <i className="key-value" /> {label} of each token {unit && `(${unit})`}
            </span>
            <span>
              <i className="key-mean" /> mean of the last {window}
            </span>
          </>
        )}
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
        <Curve {...{ values, means, span, top }} />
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
          {readings.map(({ at, value }) => (
            <div
              key={at}
              className="chart-reading"
              style={{ left: percent((at + 0.5) / span), height: percent(value / top) }}
            />
          ))}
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
