import { isSameExpression } from './evaluate.ts';
import { type Quantity, quantityOf } from './keys.ts';
import { formatNumber, parseNumber } from './numerals.ts';
import { plainText } from './plain-text.ts';
import type { Topic } from './topic.ts';
import { unitOf } from './units.ts';
import { contentOf, overlapOf } from './words.ts';

const LONGEST_FORMULA = 300;
const MOST_ITEMS = 12;
const VARIABLE = /^(?:[a-zA-Zα-ω](?:_\{?\w+\}?)?'?|\\(?:theta|alpha|beta|lambda))(?:\([a-z]\))?$/;
/** The "Plane" of "(C) Plane", where a problem letters its options itself. */
const NAME_OF_LETTER = /(?<=^\([A-Z]\)) \p{L}{3}[\p{L} ]*$/u;
const IN_A_BASE = /^(\d+)_\{?\d\d?\}?$/;

function normalised(text: string): string {
  return text
    .replace(/\\leq?(?![a-z])|<=/g, '≤')
    .replace(/\\geq?(?![a-z])|>=/g, '≥')
    .replace(/\\([lg])t(?![a-z])/g, (_, side) => (side === 'l' ? '<' : '>'))
    .replace(/\\cup(?![a-z])|(?<=[)\]] ?)U/g, '∪')
    .replace(/\\pm(?![a-z])|\+\/-/g, '±')
    .replace(/\\langle|\\begin\{[pb]matrix\}/g, '(')
    .replace(/\\rangle|(?:\\\\ ?)?\\end\{[pb]matrix\}/g, ')')
    .replace(/\\\\/g, ',')
    .replace(/\\(?=[{}])/g, '')
    .replace(/^[a-z] ?(?:\\in(?![a-z])|∈)|\+(?= ?(?:\\infty|∞))|\.$/g, '')
    .replace(/,? (?:and|or) |;/g, ',')
    .replace(NAME_OF_LETTER, '')
    .trim();
}

/** Splits at the separators that no bracket encloses. */
function split(text: string, separator: RegExp): string[] {
  const parts = [''];
  let depth = 0;
  for (const character of text) {
    depth += '([{'.includes(character) ? 1 : ')]}'.includes(character) ? -1 : 0;
    if (depth <= 0 && separator.test(character)) parts.push('');
    else parts[parts.length - 1] += character;
  }
  return parts.map((part) => part.trim());
}

/** What a text's outer brackets enclose, if they are a pair. */
function insideOf(text: string): string | undefined {
  const isPair = /^[([{].*[)\]}]$/.test(text) && split(text, /[)\]}]/).length === 2;
  return isPair ? text.slice(1, -1) : undefined;
}

/** The members of a set, a union or a list of solutions. Anything else is its only member. */
function membersOf(text: string): string[] {
  const inside = text.startsWith('{') ? insideOf(text) : undefined;
  const list =
    inside ??
    (/^[^([]*$/.test(text)
      ? text.replace(/(?<![\d,])\d{1,3}(?:,\d{3})+(?![\d,])/g, (digits) => digits.replaceAll(',', ''))
      : text);
  return split(list, /[,∪]/).flatMap((item) =>
    item.includes('±') ? [item.replace('±', '+'), item.replace('±', '-')] : item,
  );
}

/** "2 ≤ x < 5" as "[2,5)". */
function asInterval(text: string): string {
  const signs = text.match(/[<≤>≥]/g) ?? [];
  const falls = /[>≥]/.test(text);
  const sides = split(text, /[<≤>≥]/);
  if (signs.length === 0 || sides.length !== signs.length + 1 || (falls && /[<≤]/.test(text))) return text;
  const [terms, closed] = [sides, signs.map((sign) => /[≤≥]/.test(sign))];
  if (falls) for (const list of [terms, closed]) list.reverse();
  const at = terms.findIndex((term) => VARIABLE.test(term));
  if (
    at < 0 ||
    at > 1 ||
    terms.length > at + 2 ||
    terms.some((term, index) => index !== at && /(?<![\\a-z])[a-z](?![a-z])/.test(term))
  )
    return text;
  return `${closed[at - 1] ? '[' : '('}${terms[at - 1] ?? '-\\infty'},${terms[at + 1] ?? '\\infty'}${closed[at] ? ']' : ')'}`;
}

/** A chain "x = 6/2 = 3" says what its ends say. A lone variable goes to the left. */
function equationOf(text: string): { left?: string; right: string } {
  const sides = split(text, /=/);
  const [left, right] = [sides[0]!, sides.at(-1)!];
  if (sides.length === 1) return { right };
  return VARIABLE.test(right) && !/[a-z]/i.test(left.replace(/\\[a-z]+/g, ''))
    ? { left: right, right: left }
    : { left, right };
}

const plainValueOf = (text: string): number | undefined =>
  /[\d,]{16}/.test(text.replace(/\.\d+|,/g, '')) ? undefined : parseNumber(text);

async function isSameInOrder(as: string[], bs: string[]): Promise<boolean> {
  if (as.length !== bs.length || as.length > MOST_ITEMS) return false;
  for (const [index, a] of as.entries()) if (!(await isSameItem(a, bs[index]!))) return false;
  return true;
}

async function isSameItem(answer: string, key: string): Promise<boolean> {
  if (answer.replaceAll(' ', '') === key.replaceAll(' ', '') && /\d \d/.test(answer) === /\d \d/.test(key))
    return true;
  const [given, wanted] = [equationOf(answer), equationOf(key)];
  if (wanted.left !== undefined) {
    const assigns = VARIABLE.test(wanted.left);
    if (assigns && (given.left ?? wanted.left) === wanted.left) return isSameItem(given.right, wanted.right);
    // "2x = 6" is still to be solved.
    if (given.left === undefined || (assigns && plainValueOf(wanted.right) !== undefined)) return false;
    return isSameExpression(`${given.left}-(${given.right})`, `${wanted.left}-(${wanted.right})`, true);
  }
  // The question names the base, so it may be left out as a unit may.
  if (IN_A_BASE.exec(key)?.[1] === given.right) return true;
  const [a, b] = [asInterval(given.right), asInterval(key)];
  const [as, bs] = [a, b].map((text) => split(insideOf(text) ?? '', /,/)) as [string[], string[]];
  if (as.length > 1 || bs.length > 1) return a[0] === b[0] && a.at(-1) === b.at(-1) && isSameInOrder(as, bs);
  const [aParts, bParts] = [split(a, /[:&]/), split(b, /[:&]/)];
  if (aParts.length > 1 || bParts.length > 1) return isSameInOrder(aParts, bParts);
  const [first, second] = [plainValueOf(a), plainValueOf(b)];
  if (first !== undefined && second !== undefined) return formatNumber(first) === formatNumber(second);
  return isSameExpression(a, b);
}

async function isSameFormula(answer: string, key: string): Promise<boolean> {
  if (answer === key) return true;
  if (Math.max(answer.length, key.length) > LONGEST_FORMULA) return false;
  const [given, wanted] = [membersOf(normalised(answer)), membersOf(normalised(key))];
  // "x = 1, y = 2" is a point.
  const variables = new Set(given.map((item) => equationOf(item).left));
  if (wanted.length === 1 && given.length > 1 && variables.size === given.length && !variables.has(undefined))
    return isSameItem(
      `(${given
        .toSorted()
        .map((item) => equationOf(item).right)
        .join()})`,
      wanted[0]!,
    );
  if (given.length !== wanted.length || given.length > MOST_ITEMS) return false;
  for (const item of wanted) {
    let at = 0;
    while (at < given.length && !(await isSameItem(given[at]!, item))) at++;
    if (given.splice(at, 1).length === 0) return false;
  }
  return true;
}

/** What the answer's amount may be multiplied by to be in the key's unit. An answer without a unit is in the key's. */
function factorsOf(answer: Quantity, key: Quantity, topic: Topic): number[] {
  const [given, wanted] = [unitOf(answer.unit), unitOf(key.unit)];
  if (given && wanted) {
    if (given.dimension === wanted.dimension) return [given.size / wanted.size];
    // "Degrees" may be of any kind.
    const dimensions = [given.dimension, wanted.dimension].sort().join();
    return /^angle,(?:celsius|fahrenheit)$/.test(dimensions) ? [1] : [];
  }
  if (given?.dimension === 'share') return [1, given.size];
  if (wanted?.dimension === 'share') return [1, 1 / wanted.size];
  // "2 neutrons" is not "2 protons", unless the question says what is counted.
  const [said, counted] = [contentOf(answer.unit), contentOf(key.unit)];
  const isOther =
    said.size > 0 && counted.size > 0 && overlapOf(said, counted) + overlapOf(counted, topic.stems) === 0;
  return isOther && !wanted && !key.isAside ? [] : [1];
}

/** Whether an answer means the same as a key that is a number, a quantity or a formula. */
export async function isSameMaths(answer: string, key: string, topic: Topic): Promise<boolean> {
  const wanted = quantityOf(key, topic);
  // "10/3 ≈ 3.33" gives both.
  for (const form of split(plainText(answer), /≈/).slice(0, 2)) {
    const given = quantityOf(form, topic);
    const value = plainValueOf(given.amount);
    for (const factor of factorsOf(given, wanted, topic)) {
      const converted =
        value === undefined ? `(${given.amount})×${formatNumber(factor)}` : formatNumber(value * factor);
      const amount =
        factor === 1 ? given.amount : factor === unitOf('rad')!.size ? `(${given.amount})×180/π` : converted;
      if (await isSameFormula(amount, wanted.amount)) return true;
    }
  }
  return false;
}
