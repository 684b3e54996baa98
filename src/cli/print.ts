import { oneLine } from '../report/escape.ts';

export { printable } from '../report/escape.ts';

export const printNote = (note: string): void => console.error(oneLine(note));
