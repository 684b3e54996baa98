const ARGUMENT = String.raw`(\{[^{}]{0,200}\}|\\pi\b|[a-z\d])`;
const SHORT_FRACTION = new RegExp(String.raw`\\frac ?${ARGUMENT} ?${ARGUMENT}`, 'g');
const TERM = String.raw`(?:\d[\d.,]{0,30}|[a-zA-Z]|\\pi)`;
const MIXED_NUMBER = /(?<![\d.^_/a-z])(\d{1,9}) ?\\frac\{(\d{1,3})\}\{(\d{1,3})\}(?![a-z\\^(])/g;
/** A slash would change the meaning of a fraction that is a factor, a divisor or a power. */
const LONE_FRACTION = new RegExp(
  String.raw`(?<![\d^_/÷] ?|[a-z)]|\}|\\(?!boxed)[a-z]{2,9} |- ?(?=\\frac\{-))\\frac\{ ?(-?${TERM}) ?\}\{ ?(${TERM}) ?\}(?![a-zA-Z\d(^!]| ?\\[a-z]{2}| (?:\(|[b-z]\b))`,
  'g',
);

const groupsTo = (depth: number): string =>
  depth === 0 ? String.raw`[^{}\n]*` : String.raw`(?:[^{}\n]|\{${groupsTo(depth - 1)}\})*`;
const BOX = new RegExp(String.raw`\\(?:boxed|fbox)\s?\{\s?(${groupsTo(5)})\s?\}?`, 'g');

const braced = (argument: string): string => (argument.startsWith('{') ? argument : `{${argument}}`);

/** Takes the typesetting off LaTeX, and keeps its meaning: a box becomes the answer tag, and roots and powers stay. */
export function withoutTypesetting(text: string): string {
  return text
    .replace(/\{,\}/g, ',')
    .replace(/\\\\/g, '\\\\ ')
    .replace(
      /\\(?:left|right|[bB]igg?[lr]?|displaystyle)(?![a-z])|(?<!\\)\\[()[\],!;:]|(?<!\\)\\(?=[$% ])/g,
      '',
    )
    .replace(/\\q?quad\b|(?<=[\d}])~/g, ' ')
    .replace(/(?<=[\d}]|\\pi)(?=\\(?:text|mathrm|mbox)\s?\{[a-zA-Z])/g, ' ')
    .replace(/\\(?:text[a-z]{0,4}|math[a-z]{2,3}|mbox|operatorname)\s?\{([^{}]{0,200})\}/g, '$1')
    .replace(/ ?(?:\^ ?(?:\\circ\b|\{ ?\\circ ?\})|\\(?:text)?degree\b)/g, '°')
    .replace(/\\(?:times|cdot)(?![a-z])/g, '×')
    .replace(/\\div(?![a-z])/g, '÷')
    .replace(/\\approx(?![a-z])/g, '≈')
    .replace(/\\[dtc](?=frac|binom)/g, '\\')
    .replace(SHORT_FRACTION, (_, above: string, below: string) => `\\frac${braced(above)}${braced(below)}`)
    .replace(MIXED_NUMBER, '$1 $2/$3')
    .replace(LONE_FRACTION, '$1/$2')
    .replace(BOX, '[ANSWER] $1 [/ANSWER]');
}
