import type { CSSProperties, ReactNode } from 'react';
import { type Explained, Field } from './Field.tsx';
import { useNumberEntry } from './number-entry.ts';

interface Props extends Explained {
  value: number;
  min: number;
  max: number;
  step?: number;
  onChange: (value: number) => void;
  /** Stands between the track and the hint. */
  children?: ReactNode;
}

/** A slider whose value can also be typed. */
export function Slider({ value, min, max, step = 1, onChange, children, ...explained }: Props): ReactNode {
  const whole = Number.isInteger(step);
  const shown = whole ? String(value) : value.toFixed(2);
  const { input, error } = useNumberEntry(shown, { min, max, whole }, onChange);
  const place = (at: number): string => `${(100 * (at - min)) / (max - min)}%`;
  const fill = { '--from': place(Math.min(0, value)), '--to': place(Math.max(0, value)) } as CSSProperties;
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
            onChange={({ target }) => onChange(target.valueAsNumber)}
            {...attributes}
          />
          {children}
        </>
      )}
    </Field>
  );
}
