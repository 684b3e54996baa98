import { InvalidArgumentError } from 'commander';

/** `Number` alone would read an empty text as 0, and "0x10" as 16. */
const readDecimal = (text: string): number =>
  /^\s*[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?\s*$/i.test(text) ? Number(text) : NaN;

/** A parser for a flag's value. `wanted` completes "Give …". */
export function numberFlag(
  wanted: string,
  accepts: (value: number) => boolean,
  read = readDecimal,
): (text: string) => number {
  return (text) => {
    const value = read(text);
    if (Number.isFinite(value) && accepts(value)) return value;
    throw new InvalidArgumentError(`Give ${wanted}.`);
  };
}

export function wholeFlag(least: number, most: number): (text: string) => number {
  return numberFlag(
    `a whole number ${least > 0 ? `from ${least} ` : 'up '}to ${most}`,
    (value) => Number.isInteger(value) && value >= least && value <= most,
  );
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
