import { oneLine } from '../experiments/report/escape.ts';

/** Text from a model or a file must not be able to move the cursor or recolour the terminal. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]|[\u202A-\u202E\u2066-\u2069]/gu, (character) =>
    character === '\r' ? '' : '\uFFFD',
  );
}

export const printNote = (note: string): void => console.error(oneLine(note));
