import { type ComponentProps, useState } from 'react';

export interface NumberRange {
  min: number;
  max: number;
  whole?: boolean;
}

export function isInRange(value: number, { min, max, whole }: NumberRange): boolean {
  return value >= min && value <= max && (!whole || Number.isInteger(value));
}

/** Lets a text box edit a number: what is typed counts once it is in range, and is explained until then. */
export function useNumberEntry(
  shown: string,
  { min, max, whole }: NumberRange,
  onChange: (value: number) => void,
): { input: ComponentProps<'input'>; error?: string } {
  const [typed, setTyped] = useState<string>();
  const read = (text: string): number | undefined => {
    const value = text.trim() === '' ? NaN : Number(text.replace('−', '-').replace(',', '.'));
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
