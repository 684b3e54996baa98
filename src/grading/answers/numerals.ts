import { plainText, type Span } from './plain-text.ts';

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
const SCALES = new Map(
  Object.entries({ dozen: 12, hundred: 100, thousand: 1e3, million: 1e6, billion: 1e9, trillion: 1e12 }),
);
const PARTS = new Map([
  ...'third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth'
    .split(' ')
    .map((word, index) => [word, index + 3] as const),
  ...Object.entries({
    half: 2,
    halve: 2,
    quarter: 4,
    sixteenth: 16,
    twentieth: 20,
    hundredth: 100,
    thousandth: 1000,
  }),
]);

const anyOf = (words: Map<string, number>): string => `(?:${[...words.keys()].join('|')})`;
const SMALL_WORD = `${anyOf(SMALL)}\\b`;
const SCALE_WORD = `${anyOf(SCALES)}\\b`;
const WHOLE_WORDS = String.raw`(?:${SMALL_WORD}|a(?= ${SCALE_WORD}))(?:[ -](?:(?<=(?:hundred|thousand) )and )?(?:${SMALL_WORD}|${SCALE_WORD})){0,10}`;
const PART_WORDS = String.raw`(?:an?|${SMALL_WORD})[ -]${anyOf(PARTS)}s?\b`;
/** "A third box" and "half of them" are no numbers. */
const FRACTION_WORDS = String.raw`(?=${SMALL_WORD})${PART_WORDS}|(?:${PART_WORDS}|half\b)(?! (?!an? )[a-z])(?: an?(?= ${SCALE_WORD}))?`;

const GROUPED = String.raw`\d{1,3}(?:,\d{3}(?!\d)){1,6}|\d{1,2}(?:,\d\d){1,4},\d{3}|\d{1,3}(?: \d00(?!\d))(?: \d{3}(?!\d)){0,4}`;
/** No group of thousands has one or two digits, and a longer run of commas is a list. */
const WITH_COMMA = String.raw`(?<![\d,([])(?:0,\d{1,30}|(?:\d{1,3}(?:\.\d{3}){1,6}|\d{1,30}),\d\d?)(?![,.]?\d)`;
const DIGITS = String.raw`(?:${GROUPED}|\d{1,30})(?:\.\d{1,30})?|\.\d{1,30}`;
const POWER = String.raw`(?:e| ?[×x*·] ?10 ?\^ ?[{(]?)(?<power>[+-]?\d{1,2})(?!\.?\d)(?:(?<=[{(][+-]?\d\d?)[})]|(?<![{(][+-]?\d\d?))(?!\^)`;
/** After a cue, a dash and a space may be punctuation, as it is before a noun: "The answer is - 7 eggs". */
const SPACED_MINUS = String.raw`(?<=(?:=|\[ANSWER\]) ?)- |(?<=(?:\bis|\bbe|:) )- (?=[\d./ ]{1,30}(?:$|[^\d./ a-z]|degrees))`;
const NUMERAL = new RegExp(
  // A hyphen after a number is a subtraction or a range, and digits after a letter or "^" belong to a name or a unit.
  String.raw`(?<sign>(?<![\w)%]|[\d)] )-[€£¥]?|${SPACED_MINUS}|\bnegative |(?<=(?:is|be|:|=|\]|^) ?)minus )?` +
    String.raw`(?:(?<![a-wyz\d^_.]|[a-z]x|\^[{-]|\^\{-)(?:(?<whole>\d{1,9}) (?:and )?(?=\d\d?\/\d{1,3}\b))?(?:(?<comma>${WITH_COMMA})|(?<digits>${DIGITS}))(?:${POWER})?` +
    String.raw`(?:(?:\/| over (?=\d+(?! [a-z])))(?<divisor>[1-9]\d{0,8})(?![.,]?\d))?(?!\d)` +
    String.raw`|\b(?<fraction>${FRACTION_WORDS})` +
    String.raw`|\b(?<words>${WHOLE_WORDS})(?: point(?<decimals>(?: ${SMALL_WORD}){1,9})| over (?<under>${WHOLE_WORDS})(?! [a-z]))?)` +
    String.raw`(?:[ -]and[ -](?<part>${PART_WORDS}))?(?: (?<scale>${SCALE_WORD}))?`,
  'gi',
);

function valueOfWords(words: string): number {
  let total = 0;
  let group = 0;
  for (const word of words.toLowerCase().split(/[ -]/)) {
    const scale = SCALES.get(word);
    if (scale === undefined) group += SMALL.get(word) ?? 0;
    else if (scale <= 100) group = (group || 1) * scale;
    else [total, group] = [total + (group || 1) * scale, 0];
  }
  return total + group;
}

/** "Three quarters", "a third", "half". */
function valueOfPart(text: string): number {
  const words = text.toLowerCase().split(/[ -]/);
  const part = words.map((word) => PARTS.get(word.replace(/s$/, ''))).find(Boolean)!;
  return (SMALL.get(words[0]!) ?? 1) / part;
}

function sizeOf(parts: Partial<Record<string, string>>): number {
  const {
    whole = 0,
    comma,
    digits = '',
    power = 0,
    divisor = 1,
    fraction,
    words,
    decimals = '',
    under = 'one',
  } = parts;
  if (fraction) return valueOfPart(fraction);
  if (words) {
    const places = decimals.split(' ').slice(1).map(valueOfWords).join('');
    return Number(`${valueOfWords(words)}.${places}`) / valueOfWords(under);
  }
  const plain = comma?.replaceAll('.', '').replace(',', '.') ?? digits.replace(/[, ]/g, '');
  return Number(whole) + Number(`${plain}e${power}`) / Number(divisor);
}

/** The numbers in a plain text: "1,200.50", "-3", "2,5", "1 1/2", "3 × 10^8", "2 million", "two and a half". */
export function numeralsOf(text: string): Numeral[] {
  return Array.from(text.matchAll(NUMERAL), (match) => {
    const { sign, part, scale = '', words, fraction } = match.groups!;
    const size =
      (sizeOf(match.groups!) + (part ? valueOfPart(part) : 0)) * (SCALES.get(scale.toLowerCase()) ?? 1);
    const end = match.index + match[0].length;
    return {
      start: match.index,
      end,
      value: sign ? -size : size,
      inWords: (words ?? fraction) !== undefined,
    };
  }).filter(({ value }) => Number.isFinite(value));
}

/** One spelling for each number, without the noise of binary fractions. */
export function formatNumber(value: number): string {
  return String(Number.isInteger(value) ? value : Number(value.toPrecision(12)));
}

/** The value of a text that is one number in digits, with at most a currency or a per cent sign. Its decimal mark is a point. */
export function parseNumber(text: string): number | undefined {
  const plain = plainText(text).replace(/^[€£¥+] ?| ?[%€£]$|\.$/g, '');
  if (/^-?0,|,\d\d?(?![\d,])/.test(plain)) return undefined;
  const [numeral] = numeralsOf(plain);
  return numeral?.start === 0 && numeral.end === plain.length && !numeral.inWords ? numeral.value : undefined;
}
