import { sum } from 'd3-array';
import type { Threshold } from '../utd/replay.ts';
import type { Counts, FlipRate } from './metrics.ts';
import type { Estimate } from './stats/estimate.ts';

/** The questions behind a figure, and whose results to show for them. */
export interface Trace {
  /** The study's position in the report. */
  study: number;
  arm?: string;
  threshold?: Threshold;
  /** Indices into the study's plan. */
  questions: number[];
}

export interface Flips {
  changedAnswer: number;
  gaveNone: number;
  forced: number;
}

/** Shares are fractions in `value`, and percentages in `text`. An absent figure has no value. */
export interface Cell extends Partial<Estimate> {
  text: string;
  /** "[41.2, 58.8]". */
  interval?: string;
  trace?: Trace;
  /** Of fixed or broken answers, how many changed from one answer to another, from or to none, or by a forced one. */
  flips?: Flips;
}

export interface Row {
  labels: string[];
  cells: Cell[];
}

export const METHOD_TABLES = [
  'results',
  'reflection',
  'answers',
  'thinking',
  'dose',
  'belief',
  'pairs',
  'separation',
  'control',
  'signals',
  'gates',
  'samples',
  'claims',
  'saving',
] as const;
export const SWEEP_TABLES = [...METHOD_TABLES, 'thresholds', 'choice', 'matched'] as const;
export const TABLES = [
  ...SWEEP_TABLES,
  'overview',
  'overview-no-answer',
  'overview-reflection',
  'overview-over-reflection',
  'overview-fired',
  'overview-tokens',
  'across',
  'summary',
  'before-after',
] as const;
export type TableId = (typeof TABLES)[number];

export interface Table {
  id: TableId;
  title: string;
  /** Model, precision, data, n and settings. */
  caption: string;
  /** How to read the table. */
  notes: string[];
  counts: Counts;
  /** The study's name; absent where the table spans several. */
  study?: string;
  /** That study's position in the report, since two can share a name. */
  studyId?: number;
  labels: string[];
  columns: string[];
  /** Columns that say nothing in this study. JSON and CSV keep them, for the programs that read them. */
  idle?: string[];
  /** Of the claims: each one's question, and its note without its number, for the page's cards. */
  claimCards?: { question: string; note: string }[];
  rows: Row[];
}

export const ABSENT: Cell = { text: '–' };

export const percent = (share: number): string => (100 * share).toFixed(1);
export const signed = (text: string): string =>
  Number(text) === 0 ? text.replace('-', '') : text.startsWith('-') ? text.replace('-', '−') : `+${text}`;

export type Subject = Omit<Trace, 'questions'>;
type FlipLists = Pick<FlipRate, 'questions' | 'gaveNone' | 'forced'>;
type Figure = (Estimate & Partial<FlipLists>) | undefined;

export function flipsOf({ questions, gaveNone, forced }: FlipLists): Flips {
  const changedAnswer = questions.length - gaveNone.length - forced.length;
  return { changedAnswer, gaveNone: gaveNone.length, forced: forced.length };
}

/** Undefined where none of the cells counts fixed or broken answers. */
export function totalFlips(cells: readonly Cell[]): Flips | undefined {
  const all = cells.flatMap(({ flips }) => flips ?? []);
  return (
    all[0] && {
      changedAnswer: sum(all, (flips) => flips.changedAnswer),
      gaveNone: sum(all, (flips) => flips.gaveNone),
      forced: sum(all, (flips) => flips.forced),
    }
  );
}

export function flipParts({ changedAnswer, gaveNone, forced }: Flips): string[] {
  return [`${changedAnswer} changed`, `${gaveNone} gave none`, ...(forced > 0 ? [`${forced} forced`] : [])];
}

export const describeFlips = (flips: Flips): string => flipParts(flips).join(', ');

export function flipsNote(rows: readonly Row[]): string {
  const hasForced = rows.some(({ cells }) => cells.some(({ flips }) => flips?.forced));
  return (
    'A fixed or broken answer either changed from one stated answer to another, or gave none before or after.' +
    (hasForced ? ' Where one of the two was forced, the texts may show no change.' : '')
  );
}

export function estimateCell(figure: Figure, subject?: Subject, format = percent): Cell {
  if (!figure) return ABSENT;
  const { value, low, high, n, questions, gaveNone, forced } = figure;
  const flips = questions && gaveNone && forced && flipsOf({ questions, gaveNone, forced });
  const trace = subject && questions && { ...subject, questions };
  return {
    text: format(value),
    interval: `[${format(low)}, ${format(high)}]`,
    value,
    low,
    high,
    n,
    trace,
    flips,
  };
}

export function differenceCell(figure: Figure, subject?: Subject): Cell {
  return estimateCell(figure, subject, (value) => signed(percent(value)));
}

export function numberCell(value: number | undefined, digits: number, trace?: Trace): Cell {
  return value === undefined ? ABSENT : { text: value.toFixed(digits), value, trace };
}

export function countCell(questions: number[], subject: Subject): Cell {
  return numberCell(questions.length, 0, { ...subject, questions });
}

/** A count, and absent where nothing is graded as right or wrong. */
export function noAnswerCell(rate: { questions: number[] } | undefined, subject: Subject): Cell {
  return rate ? countCell(rate.questions, subject) : ABSENT;
}

export function pCell(p: number | undefined): Cell {
  return p === undefined ? ABSENT : { text: p < 0.001 ? '<0.001' : p.toFixed(3), value: p };
}

function withColumns(table: Table, isKept: (name: string, at: number) => boolean): Table {
  const kept = table.columns.map(isKept);
  return {
    ...table,
    columns: table.columns.filter((_, at) => kept[at]),
    rows: table.rows.map(({ labels, cells }) => ({ labels, cells: cells.filter((_, at) => kept[at]) })),
  };
}

/** Leaves out the columns in which no row has a figure. */
export function withoutEmptyColumns(table: Table): Table {
  return withColumns(table, (_, at) => table.rows.some(({ cells }) => cells[at] !== ABSENT));
}

export function withoutIdleColumns(table: Table): Table {
  return withColumns(table, (name) => !table.idle?.includes(name));
}

/** A table before it gets its study's name, caption and counts. */
export type TableBody = Omit<Table, 'caption' | 'counts' | 'study'> & { among?: readonly number[] };
