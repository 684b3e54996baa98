import { Check } from 'lucide-react';
import type { ReactNode } from 'react';

interface Props<Value extends string> {
  label: string;
  values: Value[];
  options: { value: Value; label: string; hint: string }[];
  onChange: (values: Value[]) => void;
}

/** Any number of choices among a few. They come back in the order of `options`. */
export function Chips<Value extends string>({ label, values, options, onChange }: Props<Value>): ReactNode {
  const toggle = (toggled: Value): void =>
    onChange(
      options.map(({ value }) => value).filter((value) => values.includes(value) !== (value === toggled)),
    );
  return (
    <div className="chips" role="group" aria-label={label}>
      {options.map((option) => (
        <label key={option.value} title={option.hint}>
          <input
            type="checkbox"
            checked={values.includes(option.value)}
            onChange={() => toggle(option.value)}
          />
          <Check aria-hidden />
          {option.label}
        </label>
      ))}
    </div>
  );
}
