import type { ReactNode } from 'react';
import { type Explained, Field } from './Field.tsx';
import { type NumberRange, useNumberEntry } from './number-entry.ts';

interface Props extends Explained, NumberRange {
  value: number;
  onChange: (value: number) => void;
}

export function NumberField({ value, onChange, min, max, whole, ...explained }: Props): ReactNode {
  const { input, error } = useNumberEntry(String(value), { min, max, whole }, onChange);
  return (
    <Field {...explained} error={error}>
      {(attributes) => <input className="input number" {...attributes} {...input} />}
    </Field>
  );
}
