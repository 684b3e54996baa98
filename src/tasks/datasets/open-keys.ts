/** The keys of questions without options: numbers, short texts, labels, and prose that is no key. */
import { type Message, option } from '../../core/message.ts';
import type { Question } from '../../core/question.ts';
import { quoted, someOf } from '../../core/values.ts';
import { formatNumber, parseNumber } from '../../grading/answers/numerals.ts';
import { BadRow, type DecimalMark, type Reading, UnsettledDataset } from './dataset.ts';
import { keyOf } from './names.ts';

const LONGEST_NUMBER = 40;

function valueOf(key: string, mark: DecimalMark): number | undefined {
  // "$2$,$5$" is two formulas.
  if (key.length > LONGEST_NUMBER || /^0\d|\$\s*,\s*\$/.test(key)) return undefined;
  // This spelling stays as it is written, since logs know a question by its hash.
  if (key.includes(',\\! ')) return undefined;
  const swapped = mark === 'point' ? key : key.replace(/[.,]/g, (sign) => (sign === '.' ? ',' : '.'));
  const text = swapped.replace(/(?<=^-?\d{1,3}(?:[\s']\d{3})*)[\s'](?=\d{3}\b)/g, ',');
  const value = /^-?0,/.test(text) ? undefined : parseNumber(text);
  return value !== undefined && Math.abs(value) <= Number.MAX_SAFE_INTEGER ? value : undefined;
}

/** LaTeX, a power, a list of three or an ordered pair. */
const MATHS = /\\[a-z]|\^|^\$.*\$$|\d, ?-\d|\d,\d{1,2},\d|^[([]-?\d+, ?-?\d[)\]]$/i;
const ASKS_FOR_SEVERAL = /\b(?:all|both|roots|solutions|values|list|pair|coordinates|commas?)\b/i;

/** An open question, and what its answer cell says. */
interface Answered {
  question: string;
  key: string;
}

/** Among answers in maths, "2,5" is a list and "(3,4)" a pair. */
const isMaths = (rows: Answered[]): boolean => rows.some(({ key }) => MATHS.test(key.slice(0, 200)));

function markOf(
  name: string,
  rows: Answered[],
  usesSemicolons: boolean,
  note: (note: Message) => void,
): DecimalMark {
  const maths = isMaths(rows);
  const mayBeList = ({ question, key }: Answered): boolean =>
    !usesSemicolons && valueOf(key, 'point') === undefined && (maths || ASKS_FOR_SEVERAL.test(question));
  const marked = rows.filter((row) => /[.,]/.test(row.key) && !mayBeList(row)).map(({ key }) => key);
  const only = (mark: DecimalMark, other: DecimalMark): string | undefined =>
    marked.find((key) => valueOf(key, mark) !== undefined && valueOf(key, other) === undefined);
  const [point, comma] = [only('point', 'comma'), only('comma', 'point')];
  if (point && comma) {
    throw new UnsettledDataset(
      [
        `${name}: the answer ${quoted(point)} has a decimal point and ${quoted(comma)} a decimal comma. `,
        [option('decimal', 'point', 'Pass'), ' or ', option('decimal', 'comma')],
        '; the others are then graded as text.',
      ],
      { option: 'decimal', values: ['point', 'comma'] },
    );
  }
  if (comma)
    note([
      `Answers such as ${quoted(comma)} are read with a decimal comma. `,
      option('decimal', 'point'),
      ' overrides this.',
    ]);
  const open = marked.find((key) => valueOf(key, 'point') !== valueOf(key, 'comma'));
  if (!point && !comma && open && usesSemicolons) {
    note([
      `The answer ${quoted(open)} is read as ${valueOf(open, 'point')}. If it means ${valueOf(open, 'comma')}, `,
      option('decimal', 'comma', 'pass'),
      '.',
    ]);
  }
  return comma ? 'comma' : 'point';
}

/** Returns a function that spells an answer as a plain number, or gives undefined for one that is no number. */
function numberKeyReader(
  name: string,
  rows: Answered[],
  { decimal, usesSemicolons }: { decimal?: DecimalMark; usesSemicolons: boolean },
  note: (note: Message) => void,
): (key: string) => string | undefined {
  const mark = decimal ?? markOf(name, rows, usesSemicolons, note);
  return (key) => {
    const value = valueOf(key, mark);
    if (value === undefined) return undefined;
    return key.includes('/') ? key : formatNumber(value);
  };
}

export const LETTER_KEY = /^[([]?[A-J][)\].]?$/i;

/** No reply repeats a longer answer word for word. */
const MOST_KEY_WORDS = 25;

const ARITHMETIC = /\d ?[-+*/×x÷] ?\$?[\d.,]+ ?= ?\$?\d/;

interface OpenRow {
  place: string;
  question: string;
  key: string;
  aliases: string[];
  solution: string;
}

const isMost = <T>(items: T[], test: (item: T) => unknown, share = 0.5): boolean =>
  items.filter(test).length > share * items.length;

/** The "Yes" of "Yes. Cork floats.", of "Yes because it is light" and of "Cork is light. So, yes." */
const verdictIn = (text: string): string | undefined =>
  (/^(yes|no|true|false)(?:\.?$|\s?[.,;:!–—-]\s+\D|\s*\n| (?:because|since|as|it|they|he|she|there) | \()/i.exec(
    text,
  ) ?? /[.,] (?:so|thus|therefore|hence),? (yes|no|true|false)\.?$/i.exec(text.slice(-30)))?.[1];

const AUXILIARY =
  /(?:^|[.!?:\n] *|, )(?:is|are|was|were|am|do|does|did|has|have|had|can|could|will|would|should|shall|may|might|must)(?:n['’]t)? [^.\n]*$|\b(?:yes or no|true or false)\b/i;

const asksYesOrNo = (question: string): boolean => AUXILIARY.test(question.slice(-400));

function readLabels({ columns, options: { kind }, note }: Reading, rows: OpenRow[]): void {
  const isInitials =
    rows.every(({ key }) => /^[yn]$/i.test(key)) && isMost(rows, ({ question }) => asksYesOrNo(question));
  if (kind === 'yes-no' || (!kind && isInitials))
    for (const row of rows) row.key = row.key.replace(/^y$/i, 'yes').replace(/^n$/i, 'no');
  const isBinary = rows.every(({ key }) => /^[01](?:\.0)?$/.test(key));
  if (kind === 'yes-no' || (!kind && isBinary && isMost(rows, ({ question }) => asksYesOrNo(question)))) {
    if (!kind)
      note([
        'The answers 1 and 0 are read as yes and no. ',
        option('kind', 'number'),
        ' keeps them as numbers.',
      ]);
    for (const row of rows)
      row.key = row.key.replace(/^(?:1(?:\.0)?|true)$/i, 'yes').replace(/^(?:0(?:\.0)?|false)$/i, 'no');
    return;
  }
  const isLabel = keyOf(columns.answer ?? '').endsWith('label') || (isBinary && rows.length >= 10);
  if (kind || !isLabel || rows.length === 0 || !rows.every(({ key }) => /^\d(?:\.0)?$/.test(key))) return;
  const advice = isBinary
    ? ['If they mean yes and no, ', option('kind', 'yes-no', 'pass')]
    : ['If they count options, name those with ', option('columns', 'choices=…')];
  note(['The labels are graded as numbers. ', advice, '.']);
}

function shortenVerdicts(_: Reading, rows: OpenRow[]): void {
  if (!isMost(rows, ({ key }) => verdictIn(key), 0.9)) return;
  for (const row of rows) {
    const verdict = verdictIn(row.key);
    if (verdict && /\s/.test(row.key)) Object.assign(row, { key: verdict, solution: row.key });
  }
}

function setProseAside({ columns, options: { kind, longAnswers }, note }: Reading, rows: OpenRow[]): void {
  const isSolution = keyOf(columns.answer ?? '') === 'solution';
  const isProse = ({ key }: OpenRow): boolean => {
    const words = key.slice(0, 1000).match(/(?<!\S)\p{L}{2,}/gu)?.length ?? 0;
    // A sentence is already working where it holds a sum, or its column is called a solution.
    const isWorking = ARITHMETIC.test(key.slice(0, 1000)) || (isSolution && /[.=]/.test(key));
    return words > MOST_KEY_WORDS || (words > 3 && isWorking);
  };
  const prose = kind || longAnswers ? [] : rows.filter(isProse);
  if (prose.length === 0) return;
  const places = someOf(prose.map(({ place }) => place));
  if (!isSolution && prose.length < rows.length / 4)
    return note(`These answers are so long that hardly a reply will match them: ${places}.`);
  note([
    `These answers are prose with no marked result, so they are kept as worked solutions: ${places}. `,
    option('kind', 'text'),
    ' grades by their whole text.',
  ]);
  for (const row of prose) Object.assign(row, { key: '', solution: row.key });
}

/** Returns a function that gives the kind and the key of a row without options. */
export function openKeyReader(
  reading: Reading,
  rows: OpenRow[],
): (row: OpenRow) => Pick<Question, 'kind' | 'answer' | 'aliases'> {
  const { name, table, options, note } = reading;
  const answered = rows.filter(({ key }) => key !== '');
  for (const rewrite of [readLabels, shortenVerdicts, setProseAside]) rewrite(reading, answered);
  // Leading zeros make a code, unless the user says that these are numbers.
  if (options.kind === 'number') for (const row of answered) row.key = row.key.replace(/^0+(?=\d+$)/, '');
  const keyed = rows.filter(({ key }) => key !== '');
  const usesSemicolons = table.delimiter === ';';
  const numberOf =
    options.kind === 'text'
      ? () => undefined
      : numberKeyReader(name, keyed, { ...options, usesSemicolons }, note);

  const texts = keyed
    .filter(({ key }) => numberOf(key) === undefined)
    .map(({ place, key }) => `${place} (${quoted(key)})`);
  if (!options.kind && texts.length > 0 && texts.length < keyed.length / 2)
    note(`Most answers are numbers, but these are graded as text: ${someOf(texts)}.`);
  if (keyed.length > 0 && keyed.every(({ key }) => LETTER_KEY.test(key))) {
    note([
      `The answer is a letter, but no options were found, so it is graded as text: ${someOf(keyed.map(({ place }) => place))}. `,
      option('columns', 'choices=…'),
      ' names the options.',
    ]);
  }
  const mayBeAccounts = options.kind !== 'text' && (usesSemicolons || !isMaths(keyed));
  return ({ key, aliases }) => {
    if (key === '') return { kind: 'free', answer: null };
    const amount = /^\(([\d.,]+)\)$|^([\d.,]+)-$/.exec(key);
    if (mayBeAccounts && amount && numberOf(amount[1] ?? amount[2]!) !== undefined) {
      throw new BadRow([
        `its answer ${quoted(key)} may be a negative number: write it with a minus in front, or `,
        option('kind', 'text', 'pass'),
      ]);
    }
    if (options.kind === 'yes-no' && !/^(?:yes|no)$/i.test(key))
      throw new BadRow(`its answer ${quoted(key)} is neither yes nor no`);
    const number = aliases.every((alias) => numberOf(alias) !== undefined) ? numberOf(key) : undefined;
    return {
      kind: number === undefined ? 'text' : 'number',
      answer: number ?? key,
      ...(aliases.length > 0 && { aliases }),
    };
  };
}
