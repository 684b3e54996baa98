import type { ReactNode } from 'react';
import { type Explained, Field } from './Field.tsx';

interface Props<Value extends string> extends Explained {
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
}: Props<Value>): ReactNode {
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
