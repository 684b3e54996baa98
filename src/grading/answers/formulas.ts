import type { Span } from './plain-text.ts';
import { setOf } from './words.ts';

export const FUNCTIONS = setOf('sqrt cbrt sin cos tan cot sec csc arcsin arccos arctan log ln exp');
export const CONSTANTS = setOf('pi π infinity inf ∞');

const TOKEN =
  /\[\/?ANSWER\]|\\(?:begin|end)\{[a-z]{1,12}\}|\\[a-zA-Z]+|\\[{}\\]|\d+(?:[.,]\d+)*(?:\.(?=\\overline))?|(?<![\w.])\.\d+|π|\p{L}+(?:'\p{L}+)?|[<>]=|\S|\n/gu;
const RELATION = /^(?:[=<>≤≥≠∈]|[<>]=|\\(?:[lgn]eq?|[lg]t|in))$/;
const OPERATOR = /^(?:[-+*/×÷·^_±∪&]|\\(?:pm|cup|\\))$/;
const LAYOUT = /^\\(?:(?:begin|end)\{(?!.matrix)|[A-Za-z]*arrow$|implies$|to$|therefore$|[lc]?dots$)/;

/**
 * `operand`: a number, a variable or a constant. `prefix`: a function or a command, which binds across spaces.
 * Anything else ends a formula.
 */
type Role = 'operand' | 'prefix' | 'operator' | 'open' | 'close' | 'comma' | undefined;

/** The letters that are variables beside a number. Others are more often units. */
const USUAL_VARIABLE = /^[abeiknqrxyz]$|^[xyz]{2,3}$/;
const PRODUCT = /^(?!(?:by|ax|cab)$)(?:[abcxyz]{2,3}|mn|pq|uv|rh|ix)$/;

function roleOf(token: string, before: string, after: string, isAlgebra: boolean): Role {
  if (RELATION.test(token)) return isAlgebra ? 'operator' : undefined;
  if (OPERATOR.test(token)) return 'operator';
  if (/^(?:[([{]|\\\{|\\begin\{.matrix\}|\\langle)$/.test(token)) return 'open';
  if (/^(?:[)\]}]|\\\}|\\end\{.matrix\}|\\rangle)$/.test(token)) return 'close';
  if (token === ',') return 'comma';
  if (token === ':') return /\d$/.test(before) && /^\d/.test(after) ? 'operator' : undefined;
  // At the end of a sentence, "!" is no factorial.
  if (token === '!')
    return /^(?:!? ?[-+*/×=)}]| ?\[\/ANSWER)/.test(after) || (isAlgebra && after === '')
      ? 'operand'
      : undefined;
  if (token === '|') return isAlgebra ? 'operand' : undefined;
  if (/^\.?\d/.test(token)) return 'operand';
  if (token === 'sec' && /\d ?$/.test(before)) return undefined;
  if (token.startsWith('\\')) return LAYOUT.test(token) ? undefined : 'prefix';
  if (token === '√' || FUNCTIONS.has(token) || CONSTANTS.has(token))
    return token === 'log' && !/^ ?[\d(_]/.test(after) ? undefined : 'prefix';
  if (
    token === 'x' &&
    /[\d)] ?$/.test(before) &&
    /^ ?[\d(]/.test(after) &&
    before.endsWith(' ') === after.startsWith(' ') &&
    !after.startsWith('(')
  )
    return 'operator';
  if (token === 'U' && /[)\]] $/.test(before)) return 'operator';
  if (/^[aAI]$/.test(token) && /^ (?:\p{L}{2}|\d)/u.test(after) && !/[\d^]$|[+*/=] ?$/.test(before))
    return undefined;
  const isVariable = isAlgebra
    ? /^[a-zA-Zα-ω]$/.test(token) || PRODUCT.test(token)
    : USUAL_VARIABLE.test(token);
  return isVariable ? 'operand' : undefined;
}

interface Token extends Span {
  role: Role;
  text: string;
}

function continues(last: Token, next: Token, depth: number, text: string): boolean {
  if (next.role === 'comma' || next.role === 'close') return depth > 0;
  if (last.end === next.start || next.role === 'operator' || next.role === 'prefix') return true;
  if (last.role !== 'operand' && last.role !== 'close') return true;
  // A mixed number, "\log_2 8" or "2 x".
  const isMixed = /^\d+$/.test(last.text) && /^\d+\/\d/.test(text.slice(next.start, next.end + 2));
  return (
    isMixed ||
    (/[_^](?:\w|\{\w+\})$/.test(text.slice(Math.max(0, last.end - 6), last.end)) &&
      next.role === 'operand' &&
      /\\[a-z]+[_^]/.test(text.slice(Math.max(0, last.end - 12), last.end))) ||
    /^[xyz]$/.test(next.text)
  );
}

/** Without the brackets, dashes and commas of the prose around it. */
function trimmed(tokens: Token[]): Token[] {
  const unclosed: number[] = [];
  tokens.forEach(({ role }, index) => {
    if (role === 'open') unclosed.push(index);
    else if (role === 'close') unclosed.pop();
  });
  const open = new Set(unclosed);
  const first = tokens.findIndex(
    ({ role, text }, index) =>
      !open.has(index) && role !== 'comma' && (role !== 'operator' || /^(?:[-±]|\\pm)$/.test(text)),
  );
  const last = tokens.findLastIndex(
    ({ role }) => role === 'operand' || role === 'close' || role === 'prefix',
  );
  return first < 0 ? [] : tokens.slice(first, last + 1);
}

/**
 * The stretches of a plain text that are mathematics, lone numbers included. In algebra any letter is a variable,
 * and an equation is one formula.
 */
export function formulasOf(text: string, isAlgebra: boolean): Span[] {
  const runs: Token[][] = [[]];
  let depth = 0;
  for (const { 0: word, index: start } of text.matchAll(TOKEN)) {
    const end = start + word.length;
    const before = text.slice(Math.max(0, start - 3), start);
    const role = roleOf(word, before, text.slice(end, end + 12), isAlgebra);
    const token = { role, text: word, start, end };
    const last = runs.at(-1)!.at(-1);
    if (last && !(role && continues(last, token, depth, text))) {
      runs.push([]);
      depth = 0;
    }
    if (!role || (depth === 0 && (role === 'comma' || role === 'close'))) continue;
    runs.at(-1)!.push(token);
    depth += role === 'open' ? 1 : role === 'close' ? -1 : 0;
  }
  return runs.flatMap((run) => {
    // What clings to a word belongs to it: "cm^2", "H2O".
    if (!run[0] || /[\p{L}°]/u.test(text[run[0].start - 1] ?? '')) return [];
    const tokens = trimmed(run);
    if (!tokens[0]) return [];
    const { start } = tokens[0];
    const isBullet = text.startsWith('- ', start) && (start === 0 || text[start - 1] === '\n') && tokens[1];
    return { start: isBullet ? tokens[1]!.start : start, end: tokens.at(-1)!.end };
  });
}

/** Writes operations that a plain text spells out as signs. */
export function withSigns(text: string): string {
  return text
    .replace(/(?<=\d) (?:times|multiplied by) (?=(?:the )?(?:square )?root|pi\b|10(?:\^| to the))/g, ' × ')
    .replace(/\b(?:the )?(?:square root of |root (?:of )?(?=\d))(?=[\d(]|[a-z]\b)/gi, '√')
    .replace(/\b(?:the )?cube root of (\d{1,30})/gi, '\\sqrt[3]{$1}')
    .replace(/(?<=[\d)]|\b[xyn]) (squared|cubed)(?! (?:cm|m|meters|feet|inches|units)\b)/g, (_, power) =>
      power === 'squared' ? '^2' : '^3',
    )
    .replace(
      /(?<=\d) (?:raised )?to the (?:power (?:of )?(-?\d{1,9})|(\d{1,9})(?:st|nd|rd|th) power)/g,
      '^{$1$2}',
    )
    .replace(/(?<=\d) factorial\b/g, '\\factorial')
    .replace(/(?<=\b\d{1,2}):00\b/g, '');
}
