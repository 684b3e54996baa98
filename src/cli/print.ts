import { oneLine } from '../experiments/report/escape.ts';

export { printable } from '../experiments/report/escape.ts';

export const printNote = (note: string): void => console.error(oneLine(note));
