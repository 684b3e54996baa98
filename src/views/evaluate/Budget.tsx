import type { ReactNode } from 'react';

interface Props {
  value?: number;
  /** What the log itself asks for. */
  logged?: number;
  onChange: (value?: number) => void;
}

/** The most that a sweep's chosen setting may cost. */
export function Budget({ value, logged, onChange }: Props): ReactNode {
  return (
    <label className="row budget">
      Choose the best setting within
      <input
        type="number"
        className="input number"
        min={1}
        step="any"
        placeholder={String(logged ?? 'any')}
        defaultValue={value}
        onChange={({ target: { valueAsNumber } }) => onChange(valueAsNumber > 0 ? valueAsNumber : undefined)}
      />
      tokens per question
    </label>
  );
}
