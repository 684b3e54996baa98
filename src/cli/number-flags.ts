import { InvalidArgumentError } from 'commander';

/** A parser for a flag's value. `wanted` completes "Give …". */
export function numberFlag(wanted: string, accepts: (value: number) => boolean): (text: string) => number {
  return (text) => {
    // `Number` alone would read an empty text as 0, and "0x10" as 16.
    const value = /^\s*[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?\s*$/i.test(text) ? Number(text) : NaN;
    if (Number.isFinite(value) && accepts(value)) return value;
    throw new InvalidArgumentError(`Give ${wanted}.`);
  };
}

export const parseReal = numberFlag('a number, such as 1.5', () => true);
export const parseNonNegative = numberFlag('a number from 0 up', (value) => value >= 0);
export const parseShare = numberFlag('a share from 0 to 1, such as 0.4', (value) => value >= 0 && value <= 1);
export const parseIndex = numberFlag(
  'a whole number from 0 up',
  (value) => Number.isSafeInteger(value) && value >= 0,
);
export const parseCount = numberFlag(
  'a whole number from 1 up',
  (value) => Number.isSafeInteger(value) && value >= 1,
);
