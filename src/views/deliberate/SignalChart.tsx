import { type PointerEvent, type ReactNode, useMemo } from 'react';
import { type RunToken, signalValues } from '../../core/run.ts';
import { useSignal } from '../runs/heat.ts';
import { Curve, INSET } from './Curve.tsx';
import { ThresholdLine } from './ThresholdLine.tsx';
import { pointAt, usePointed } from './pointed.ts';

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
  tokens: RunToken[];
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
  tokens,
  means,
  window,
  tau,
  firedAt,
  kept,
  streaming,
  onTau,
}: Props): ReactNode {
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
    <figure className="signal-chart">
      <figcaption className="chart-key hint">
        <span>
          <i className="key-value" /> {label} of each token {unit && `(${unit})`}
        </span>
        <span>
          <i className="key-mean" /> mean of the last {window}
        </span>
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
