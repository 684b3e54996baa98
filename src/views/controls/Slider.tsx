import type { CSSProperties, KeyboardEvent, ReactNode } from 'react';
import { nearest } from '../../core/values.ts';
import { type Explained, Field } from './Field.tsx';
import { useNumberEntry } from './number-entry.ts';

interface Props extends Explained {
  value: number;
  min: number;
  max: number;
  step?: number;
  /** Values, in rising order, to which the slider snaps. */
  stops?: number[];
  /** The most that can be typed, where that is beyond the track. */
  typedMax?: number;
  onChange: (value: number) => void;
  /** Stands between the track and the hint. */
  children?: ReactNode;
}

const DIRECTIONS: Record<string, number> = { ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1 };

/** A slider whose value can also be typed. */
export function Slider({
  value,
  min,
  max,
  step = 1,
  stops,
  typedMax = max,
  onChange,
  children,
  ...explained
}: Props): ReactNode {
  const whole = Number.isInteger(step);
  const shown = whole ? String(value) : value.toFixed(2);
  const { input, error } = useNumberEntry(shown, { min, max: typedMax, whole }, onChange);
  const place = (at: number): string => `${(100 * (at - min)) / (max - min)}%`;
  const fill = { '--from': place(Math.min(0, value)), '--to': place(Math.max(0, value)) } as CSSProperties;
  // One step of the keys would snap straight back, so they go from stop to stop.
  const stepToStop = (event: KeyboardEvent): void => {
    const direction = DIRECTIONS[event.key];
    if (!stops?.length || !direction) return;
    event.preventDefault();
    const ahead = stops.filter((stop) => direction * (stop - value) > 0);
    if (ahead.length > 0) onChange(nearest(ahead, value));
  };
  return (
    <Field
      {...explained}
      error={error}
      aside={<input className="field-value" aria-label={`${explained.label}, typed`} {...input} />}
    >
      {(attributes) => (
        <>
          <input
            type="range"
            className="slider"
            style={fill}
            {...{ min, max, step, value }}
            onChange={({ target: { valueAsNumber } }) =>
              onChange(stops?.length ? nearest(stops, valueAsNumber) : valueAsNumber)
            }
            onKeyDown={stepToStop}
            {...attributes}
          />
          {children}
        </>
      )}
    </Field>
  );
}
