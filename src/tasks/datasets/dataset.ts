import { UserError } from '../../core/errors.ts';
import type { Question } from '../../core/question.ts';

/** Which columns hold what. `choices` is one column with a list, a column for each option, or none. */
export interface Columns {
  question: string;
  choices: string[];
  answer?: string;
  id?: string;
  aliases?: string;
  solution?: string;
}

export const ANSWER_FORMS = ['letter', 'text', '0-based', '1-based'] as const;
export type AnswerForm = (typeof ANSWER_FORMS)[number];

export const DECIMAL_MARKS = ['point', 'comma'] as const;
export type DecimalMark = (typeof DECIMAL_MARKS)[number];

export const READABLE_KINDS = ['choice', 'mc1', 'number', 'text', 'free', 'continuation'] as const;

/** Each overrides detection, and is the command-line flag of the same name. */
export interface ReadOptions {
  /** Columns by name, or by number from 1. An empty name or list means that the file has no such column. */
  columns?: Partial<Columns>;
  answerAs?: AnswerForm;
  decimal?: DecimalMark;
  kind?: (typeof READABLE_KINDS)[number];
  header?: boolean;
  encoding?: string;
  skipBadRows?: boolean;
}

/** What a column picker shows. */
export interface Preview {
  /** Every column of the file. */
  columns: string[];
  /** The first rows, as text in the order of `columns`. */
  rows: string[][];
  /** The columns in use, as far as they are known. */
  chosen: Partial<Columns>;
}

export interface Dataset {
  name: string;
  questions: Question[];
  /** For people: "CSV, semicolons". */
  format: string;
  /** The benchmark whose layout was recognised. */
  layout?: string;
  preview: Preview;
  /** What was assumed or left out. Show every one. */
  notes: string[];
}

/** The option that settles a doubt, with the values to offer. */
export type Remedy =
  | { option: 'columns' }
  | { option: 'answerAs'; values: AnswerForm[] }
  | { option: 'decimal'; values: DecimalMark[] }
  | { option: 'skipBadRows' };

/** The file can be read once an option is given. `remedy` and `preview` are plain values, fit to post from a worker. */
export class UnsettledDataset extends UserError {
  preview?: Preview;

  constructor(
    message: string,
    readonly remedy: Remedy,
  ) {
    super('bad-input', message);
  }
}

/** A fault of one row. Its message follows the row's place. */
export class BadRow extends Error {}
