import { UserError } from '../../core/errors.ts';
import type { Message } from '../../core/message.ts';

export interface Row {
  /** Where a person finds it: "line 7", "row 7". */
  place: string;
  cells: Record<string, unknown>;
}

/** A file's content before any meaning is given to its columns. */
export interface Table {
  /** For people: "CSV, semicolons, windows-1252". */
  format: string;
  /** Between the cells of a text file. */
  delimiter?: string;
  columns: string[];
  /** False where the columns have only numbers for names. */
  named: boolean;
  rows: Row[];
  /** What was assumed or left out. */
  notes: Message[];
  /** The fields of a JSON document that stand beside its list of rows. */
  shared?: Record<string, unknown>;
  /** The names of a workbook's sheets. */
  sheets?: string[];
}

/** Stands in the cell of a formula that a script wrote and no spreadsheet has computed. */
export const UNCOMPUTED = '#UNCOMPUTED!';

export const DATASET_LIMITS = {
  /** Of a file, and of its content once unpacked. */
  bytes: 200e6,
  rows: 500_000,
  columns: 1000,
  /** Separators and brackets, each of which costs a parser far more memory than its one byte. */
  separators: 20e6,
  /** Of a workbook, unpacked. Its reader holds a tree of the XML, which takes about 50 times the bytes. */
  workbookBytes: 20e6,
} as const;

export function tooLarge(name: string, excess: string): UserError {
  return new UserError(
    'bad-input',
    `${name} has more than ${excess}, which is the limit for a dataset. Split it.`,
  );
}

export function checkRowCount(name: string, count: number): void {
  if (count > DATASET_LIMITS.rows) throw tooLarge(name, `${DATASET_LIMITS.rows.toLocaleString('en')} rows`);
}

export function checkColumnCount(name: string, count: number): void {
  if (count > DATASET_LIMITS.columns) throw tooLarge(name, `${DATASET_LIMITS.columns} columns`);
}

/** A cell that rows share counts for each of them, so a small file can stand for a great deal of text. */
export function checkTextLength(name: string, characters: number): void {
  if (characters > DATASET_LIMITS.bytes)
    throw tooLarge(name, `${DATASET_LIMITS.bytes / 1e6} million characters in its rows`);
}
