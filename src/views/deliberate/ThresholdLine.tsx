import { ChevronsUpDown } from 'lucide-react';
import type { KeyboardEvent, PointerEvent, ReactNode } from 'react';

interface Props {
  tau: number;
  /** The value at the top of the plot, which is this line's parent. */
  top: number;
  onChange: (tau: number) => void;
}

/** The τ line, moved by dragging or with the arrow keys. */
export function ThresholdLine({ tau, top, onChange }: Props): ReactNode {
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
