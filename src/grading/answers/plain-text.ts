// A reply as the rules read it: without Markdown or LaTeX typesetting, and split into sentences.
// Every pattern in this folder is either bounded or run on a bounded window, so that reading takes linear time.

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
function withoutTypesetting(text: string): string {
  return text
    .replace(/\{,\}|(?<=\d),\\! (?=\d{3})/g, ',')
    .replace(/\\\\(?:\[[\d.]{1,5}(?:pt|mm|e[mx])\])?/g, '\\\\ ')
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

/** Takes Markdown and LaTeX off a text, and writes every way of framing an answer as the tag. */
export function plainText(text: string): string {
  const characters = text
    .replace(/[⁻⁺]?[⁰¹²³⁴-⁹]+/g, (power) => (power.length > 1 ? `^{${power}}` : `^${power}`))
    .replace(/(?<=\d)[₀-₉]{1,2}/g, '_{$&}')
    .replace(/(\d)([¼-¾⅐-⅞])/g, '$1 $2')
    .replace(/(?<=\d)º/g, '°')
    .normalize('NFKC')
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/−|(?<!\w)–(?=\d)/g, '-')
    .replace(/⁄/g, '/')
    .replace(/⋅/g, '×')
    .replace(/。/g, '. ')
    .replace(/\r\n?/g, '\n')
    .replace(/<<[^<>\n]{0,200}>>/g, '')
    .replace(/(?<=[\d)]|\b[xyn])\*\*(?=[\d(])/g, '^');
  return withoutTypesetting(characters)
    .replace(/[[<](\/?) ?(?:final[ _])?answer ?[\]>]/gi, '[$1ANSWER]')
    .replace(/<\/?(?:b|i|em|strong)>/g, '')
    .replace(/\*\*|__|[$`]|(?<![\w)}])[*_](?=[\w(])|(?<=[\p{L}).])[*_](?![\w({\\])/gu, '')
    .replace(/[^\S\n]+/g, ' ')
    .replace(/ ?\n\s*/g, '\n')
    .replace(/ ?\[\/ANSWER\] ?(,|,? ?(?:and|or)) \[ANSWER\]/g, (_, joint: string) =>
      joint === ',' ? ',' : ` ${joint.replace(/^,? ?/, '')}`,
    )
    .trim();
}

export interface Sentence {
  start: number;
  end: number;
  text: string;
}

export function sentencesOf(text: string): Sentence[] {
  const ends = text.matchAll(/\n|(?<!\b(?:Mr|Mrs|Ms|Dr|St|vs|e\.g|i\.e))[.!?]["')]?(?= )|$/g);
  const sentences: Sentence[] = [];
  let start = 0;
  for (const match of ends) {
    const end = match.index + match[0].length;
    if (end > start) sentences.push({ start, end, text: text.slice(start, end).trim() });
    start = end;
  }
  return sentences;
}

export interface Span {
  start: number;
  end: number;
}

/** A possible answer in its surroundings. */
export interface Surroundings {
  /** The text back to the mention before, and on to the end of the line. Both are cut short. */
  before: string;
  after: string;
  sentence: Sentence;
  /** The sentence up to the span, cut short. */
  lead: string;
}

const WINDOW = 120;

/** Adds the text around each span. `spans` are in the order of the text. */
export function withSurroundings<T extends Span>(text: string, spans: T[]): (T & Surroundings)[] {
  const sentences = sentencesOf(text);
  let at = 0;
  return spans.map((span, index) => {
    while (sentences[at]!.end <= span.start) at++;
    const sentence = sentences[at]!;
    const earliest = Math.max(0, span.start - WINDOW);
    return {
      ...span,
      sentence,
      before: text.slice(Math.max(earliest, spans[index - 1]?.end ?? 0), span.start),
      lead: text.slice(Math.max(earliest, sentence.start), span.start),
      after: text.slice(span.end, span.end + WINDOW).split('\n', 1)[0]!,
    };
  });
}
