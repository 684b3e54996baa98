import {
  type ComponentProps,
  type CSSProperties,
  type KeyboardEvent,
  type ReactNode,
  useId,
  useState,
} from 'react';
import { nearest } from '../../core/values.ts';

/** How a control explains itself. */
export interface Explained {
  label: string;
  /** One sentence on what the control does. */
  hint?: ReactNode;
  /** The paper's value. */
  paper?: string;
}

/** Spread on the control, to tie it to its label and hint. */
interface FieldAttributes {
  id: string;
  'aria-labelledby': string;
  'aria-describedby': string;
}

interface FieldProps extends Explained {
  /** Stands opposite the label. */
  aside?: ReactNode;
  error?: string;
  children: (attributes: FieldAttributes) => ReactNode;
}

export function Field({ label, hint, paper, aside, error, children }: FieldProps): ReactNode {
  const id = useId();
  return (
    <div className="field">
      <div className="field-head">
        <label id={`${id}label`} htmlFor={id}>
          {label}
        </label>
        {aside}
      </div>
      {children({ id, 'aria-labelledby': `${id}label`, 'aria-describedby': `${id}hint` })}
      {error && (
        <p className="field-error" role="alert">
          {error}
        </p>
      )}
      <p className="hint" id={`${id}hint`} hidden={!hint && !paper}>
        {hint} {paper && <span className="field-paper">Paper:&nbsp;{paper}.</span>}
      </p>
    </div>
  );
}

export interface NumberRange {
  min: number;
  max: number;
  whole?: boolean;
}

export function isInRange(value: number, { min, max, whole }: NumberRange): boolean {
  return value >= min && value <= max && (!whole || Number.isInteger(value));
}

/** A whole number whose thousands are set apart, as in 8,000 or 8.000. */
const GROUPED = /^[1-9]\d{0,2}([,.'\s]\d{3})+$/;

/** Lets a text box edit a number: what is typed counts once it is in range, and is explained until then. */
export function useNumberEntry(
  shown: string,
  { min, max, whole }: NumberRange,
  onChange: (value: number) => void,
): { input: ComponentProps<'input'>; error?: string } {
  const [typed, setTyped] = useState<string>();
  const read = (text: string): number | undefined => {
    const digits = whole && GROUPED.test(text.trim()) ? text.replace(/\D/g, '') : text;
    const value = text.trim() === '' ? NaN : Number(digits.replace('−', '-').replace(',', '.'));
    return isInRange(value, { min, max, whole }) ? value : undefined;
  };
  const unfinished = typed === undefined || /^-?$/.test(typed);
  const invalid = !unfinished && read(typed) === undefined;
  return {
    error: invalid ? `Enter a ${whole ? 'whole ' : ''}number from ${min} to ${max}.` : undefined,
    input: {
      value: typed ?? shown,
      inputMode: min < 0 ? 'text' : 'decimal',
      autoComplete: 'off',
      'aria-invalid': invalid,
      onBlur: () => setTyped(undefined),
      onChange: ({ target }) => {
        setTyped(target.value);
        const value = read(target.value);
        if (value !== undefined) onChange(value);
      },
    },
  };
}

interface NumberFieldProps extends Explained, NumberRange {
  value: number;
  onChange: (value: number) => void;
}

export function NumberField({ value, onChange, min, max, whole, ...explained }: NumberFieldProps): ReactNode {
  const { input, error } = useNumberEntry(String(value), { min, max, whole }, onChange);
  return (
    <Field {...explained} error={error}>
      {(attributes) => <input className="input number" {...attributes} {...input} />}
    </Field>
  );
}

interface SegmentedProps<Value extends string> extends Explained {
  value: Value;
  options: readonly { value: Value; label: string; disabled?: boolean }[];
  onChange: (value: Value) => void;
}

/** One choice among a few. */
export function Segmented<Value extends string>({
  value,
  options,
  onChange,
  ...explained
}: SegmentedProps<Value>): ReactNode {
  return (
    <Field {...explained}>
      {(attributes) => (
        <div className="segmented" role="radiogroup" {...attributes}>
          {options.map((option) => (
            <label key={option.value}>
              <input
                type="radio"
                name={attributes.id}
                checked={option.value === value}
                disabled={option.disabled}
                onChange={() => onChange(option.value)}
              />
              {option.label}
            </label>
          ))}
        </div>
      )}
    </Field>
  );
}

interface SliderProps extends Explained {
  value: number;
  min: number;
  max: number;
  step?: number;
  /** Values, in rising order, to which the slider snaps. */
  stops?: number[];
  /** The most and the least that can be typed, where those are beyond the track. */
  typedMax?: number;
  typedMin?: number;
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
  typedMin = min,
  onChange,
  children,
  ...explained
}: SliderProps): ReactNode {
  const whole = Number.isInteger(step);
  const shown = whole ? String(value) : value.toFixed(2);
  const { input, error } = useNumberEntry(shown, { min: typedMin, max: typedMax, whole }, onChange);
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
