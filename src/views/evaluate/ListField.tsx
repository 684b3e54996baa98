import { type ReactNode, useState } from 'react';
import { type Explained, Field } from '../controls/Field.tsx';
import { isInRange, type NumberRange } from '../controls/number-entry.ts';

interface Props extends Explained, NumberRange {
  values: number[];
  /** What an empty list means. Without this, the list can't be empty. */
  placeholder?: string;
  onChange: (values: number[]) => void;
}

/** Numbers with commas between them. What is typed counts once all of it is in range. */
export function ListField({
  values,
  min,
  max,
  whole,
  placeholder,
  onChange,
  ...explained
}: Props): ReactNode {
  const [typed, setTyped] = useState<string>();
  const read = (text: string): number[] | undefined => {
    const list = text
      .replaceAll('−', '-')
      .split(/[\s,;]+/)
      .filter(Boolean)
      .map(Number);
    const fit = list.every((value) => isInRange(value, { min, max, whole }));
    return fit && (list.length > 0 || placeholder !== undefined) ? list : undefined;
  };
  const invalid = typed !== undefined && read(typed) === undefined;
  const error = `List ${whole ? 'whole ' : ''}numbers from ${min} to ${max}, with commas between them.`;
  return (
    <Field {...explained} error={invalid ? error : undefined}>
      {(attributes) => (
        <input
          className="input number"
          autoComplete="off"
          aria-invalid={invalid}
          placeholder={placeholder}
          value={typed ?? values.join(', ')}
          onBlur={() => setTyped(undefined)}
          onChange={({ target }) => {
            setTyped(target.value);
            const list = read(target.value);
            if (list) onChange(list);
          }}
          {...attributes}
        />
      )}
    </Field>
  );
}
