import { UserError } from '../../core/errors.ts';
import type { Message } from '../../core/message.ts';
import type { Question } from '../../core/question.ts';
import type { Table } from '../rows/table.ts';

/** Which columns hold what. */
export interface Columns {
  /** Several are joined in this order, such as a passage and the question about it. */
  question: string | string[];
  /** One column with a list, a column for each option, or none. */
  choices: string[];
  answer?: string;
  /** Wrong answers, which are the options together with the right one. */
  wrong?: string[];
  id?: string;
  aliases?: string;
  solution?: string;
}

export type Role = keyof Columns;

/** The columns that have a role, as a list whether there is one or several. */
export const columnsOf = (chosen: Partial<Columns>, role: Role): string[] =>
  [chosen[role] ?? []].flat().filter(Boolean);

export const ANSWER_FORMS = ['letter', 'text', '0-based', '1-based'] as const;
export type AnswerForm = (typeof ANSWER_FORMS)[number];

export const DECIMAL_MARKS = ['point', 'comma'] as const;
export type DecimalMark = (typeof DECIMAL_MARKS)[number];

export const READABLE_KINDS = ['choice', 'mc1', 'number', 'text', 'yes-no', 'free', 'continuation'] as const;

/** Each overrides detection, and is the command-line flag of the same name. */
export interface ReadOptions {
  /** Columns by name, or by number from 1. An empty name or list means that the file has no such column. */
  columns?: Partial<Columns>;
  answerAs?: AnswerForm;
  decimal?: DecimalMark;
  kind?: (typeof READABLE_KINDS)[number];
  header?: boolean;
  encoding?: string;
  sheet?: string;
  skipBadRows?: boolean;
  /** Keeps answers that are too long to grade, for a caller that trains on them. It has no flag. */
  longAnswers?: boolean;
}

/** What each step from rows to questions needs to know of the file. */
export interface Reading {
  name: string;
  table: Table;
  columns: Columns;
  options: ReadOptions;
  note: (note: Message) => void;
  /** Takes the columns that are read besides `columns`. */
  used: Set<string>;
}

/** How many questions are shown before a run. */
export const FIRST_QUESTIONS = 3;

/** What a column picker shows. */
export interface Preview {
  /** Every column of the file. */
  columns: string[];
  /** The first rows, as text in the order of `columns`. */
  rows: string[][];
  /** The columns in use, as far as they are known. */
  chosen: Partial<Columns>;
  /** The columns that hold something and go into no question. */
  unused?: string[];
  /** Those of `unused` that look like part of the question. */
  missed?: string[];
  /** Those of the dataset's own `notes` that are about these two, which a picker shows in its own way. */
  notes?: Message[];
  /** The names of a workbook's sheets. */
  sheets?: string[];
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
  notes: Message[];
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
    message: Message,
    readonly remedy: Remedy,
  ) {
    super('bad-input', message);
  }
}

/** A fault of one row. Its message follows the row's place. */
export class BadRow extends UserError {
  constructor(message: Message) {
    super('bad-input', message);
  }
}
