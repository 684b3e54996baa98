import { plainText, type Span } from './reply.ts';

export interface Numeral extends Span {
  value: number;
  inWords: boolean;
}

const UNITS =
  'zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen';
const TENS = 'twenty thirty forty fifty sixty seventy eighty ninety';
const SMALL = new Map([
  ...UNITS.split(' ').map((word, value) => [word, value] as const),
  ...TENS.split(' ').map((word, index) => [word, 20 + 10 * index] as const),
]);
const SCALES = new Map(Object.entries({ hundred: 100, thousand: 1e3, million: 1e6, billion: 1e9 }));

const SMALL_WORD = `(?:${[...SMALL.keys()].join('|')})\\b`;
const SCALE_WORD = `(?:${[...SCALES.keys()].join('|')})\\b`;
const DIGITS = String.raw`(?:\d{1,3}(?:,\d{3}(?!\d)){1,6}|\d{1,3}(?: \d00(?!\d))(?: \d{3}(?!\d)){0,4}|\d{1,30})(?:\.\d{1,30})?|\.\d{1,30}`;
const NUMERAL = new RegExp(
  // A hyphen after a number is a subtraction or a range, and digits after a letter or "^" belong to a name or a unit.
  String.raw`(?<sign>(?<![\w)%]|[\d)] )-[€£¥]?|\bnegative |(?<=(?:is|be|:|=|^) ?)minus )?` +
    String.raw`(?:(?<![a-wyz\d^_.]|[a-z]x|\^[{-])(?:(?<whole>\d{1,9}) (?=\d\/\d{1,2}\b))?(?<digits>${DIGITS})(?<power>e[+-]?\d{1,3})?` +
    String.raw`(?:\/(?<divisor>[1-9]\d{0,8})(?![.,]?\d))?(?!\d)(?: (?<scale>${SCALE_WORD}))?` +
    String.raw`|\b(?<words>${SMALL_WORD}(?:[ -](?:(?<=(?:hundred|thousand) )and )?(?:${SMALL_WORD}|${SCALE_WORD})){0,10}))`,
  'gi',
);

function valueOfWords(words: string): number {
  let total = 0;
  let group = 0;
  for (const word of words.toLowerCase().split(/[ -]/)) {
    const scale = SCALES.get(word);
    if (scale === undefined) group += SMALL.get(word) ?? 0;
    else if (scale === 100) group *= scale;
    else [total, group] = [total + group * scale, 0];
  }
  return total + group;
}

/** The numbers in a plain text, written as in English: "1,200.50", "-3", "1 1/2", "2 million", "forty-two". */
export function numeralsOf(text: string): Numeral[] {
  return Array.from(text.matchAll(NUMERAL), (match) => {
    const { sign, whole = 0, digits = '', power = '', divisor = 1, scale = '', words } = match.groups!;
    const size = words
      ? valueOfWords(words)
      : (Number(whole) + Number(digits.replace(/[, ]/g, '') + power) / Number(divisor)) *
        (SCALES.get(scale.toLowerCase()) ?? 1);
    const end = match.index + match[0].length;
    return { start: match.index, end, value: sign ? -size : size, inWords: words !== undefined };
  }).filter(({ value }) => Number.isFinite(value));
}

/** One spelling for each number, without the noise of binary fractions. */
export function formatNumber(value: number): string {
  return String(Number.isInteger(value) ? value : Number(value.toPrecision(12)));
}

/** The value of a text that is one number in digits, with at most a currency or a per cent sign. */
export function parseNumber(text: string): number | undefined {
  const plain = plainText(text).replace(/^[€£¥+] ?| ?[%€£]$|\.$/g, '');
  const [numeral] = numeralsOf(plain);
  return numeral?.start === 0 && numeral.end === plain.length && !numeral.inWords ? numeral.value : undefined;
}
