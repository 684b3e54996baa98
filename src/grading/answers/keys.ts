import { formulasOf, FUNCTIONS } from './formulas.ts';
import { numeralsOf, parseNumber } from './numerals.ts';
import { plainText } from './plain-text.ts';
import type { Topic } from './topic.ts';
import { unitOf } from './units.ts';
import { verdictOf } from './verdict.ts';
import { FUNCTION_WORDS } from './words.ts';

export interface Quantity {
  amount: string;
  /** A unit or a noun, or empty. */
  unit: string;
  /** Whether the unit is in brackets, and so need not be said. */
  isAside: boolean;
}

const LONGEST_KEY = 300;
const TRAILING =
  /(?<=[\d})π]|\\pi|\bpi)(?: \((?<aside>\p{L}[\p{L} /.]{2,40})\)|(?<space> ?)(?<unit>[%¢]|° ?[CF]?|(?!π)\p{L}[\p{L} /]{0,40}(?:\^\{?-?\d\}?)?))$/u;

/** Parts a key or an answer into its amount and its unit: "30°", "$5", "9 (pears)", "2\sqrt{3} cm". */
export function quantityOf(text: string, topic: Topic): Quantity {
  const plain = plainText(text).replace(/^(-?)[€£¥] ?|(?<=\d) ?[€£¥]$|\.$/g, '$1');
  const whole = { amount: plain, unit: /^\\?\$\d[^$]*$/.test(text.trim()) ? 'dollars' : '', isAside: false };
  const [numeral] = numeralsOf(plain.slice(0, LONGEST_KEY));
  // A scale such as "million" is part of the number.
  const from = numeral?.start === 0 ? numeral.end : 0;
  if (plain.length > LONGEST_KEY || from === plain.length) return whole;
  const masked = '0'.repeat(from) + plain.slice(from);
  const match = TRAILING.exec(masked);
  if (!match) return whole;
  const { aside, space, unit = '' } = match.groups!;
  const amount = plain.slice(0, match.index);
  if (aside) return { amount, unit: aside, isAside: true };
  const [first = ''] = unit.split(/[ /^]/);
  const isVariable =
    /^[a-z]$/.test(unit) && !space && new RegExp(`(?<![\\d'] ?)\\b${unit}\\b`).test(topic.text);
  const isDecade = /^\d*\d0s$/.test(plain);
  const isNoun =
    /^\p{Ll}{3}/u.test(unit) &&
    !FUNCTIONS.has(first) &&
    !unit.split(' ').some((word) => FUNCTION_WORDS.has(word));
  const isSymbol = /^(?:[NJWVK]|Pa|Hz|[kM](?:J|W|Pa|Hz|N)|m\/s\^\{?2\}?|[ap]m)$/.test(unit);
  const isUnit = unitOf(unit)
    ? !isVariable && !isDecade && !/^[GHMS]$/.test(unit)
    : space && (isNoun || isSymbol);
  return isUnit ? { amount, unit, isAside: false } : whole;
}

/** What sort of answer a key is. A `number` has one value, though it may be written as `\sqrt{2}`. */
export type KeyForm = 'verdict' | 'number' | 'formula' | 'text';

export function formOf(key: string, topic: Topic): KeyForm {
  if (verdictOf(key) !== undefined) return 'verdict';
  const { amount } = quantityOf(key, topic);
  // A leading zero makes a code.
  if (/^0\d/.test(amount)) return 'text';
  if (parseNumber(amount) !== undefined || /^-?\d+$/.test(amount)) return 'number';
  const formulas = formulasOf(amount, true);
  const between = formulas.map(({ end }, index) => amount.slice(end, formulas[index + 1]?.start));
  const isAllMaths =
    formulas[0]?.start === 0 && between.every((gap) => /^(?:[,;]? ?|,? (?:and|or) )$/.test(gap));
  // Names such as "B12" and "R2-D2", dates and telephone numbers.
  const isName =
    /^[A-Z\d -]+$|^[a-z]\d+\w*$|^\d+(?:[-/.]\d+){2,}$|^\d+-\d+$|^\d\d?:\d\d$|^\d*\d0s$|^[\p{L} ,/&-]+$/u.test(
      amount,
    ) && !/^-?(?:π|pi)$|^[a-z]? ?- ?[a-z]$|^[a-z]\/[a-z]$/.test(amount);
  if (isName || !(isAllMaths || /\\[a-z]{2}/.test(amount))) return 'text';
  const hasOneValue =
    !/[,=<>≤≥:±∞]|\\(?:pm|infty|[lg]eq?|begin)/.test(amount) &&
    !/\p{L}/u.test(amount.replace(/\\[a-z]+|sqrt|pi|π/g, ''));
  return hasOneValue ? 'number' : 'formula';
}
