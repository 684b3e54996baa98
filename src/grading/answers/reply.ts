// Every pattern in this folder is either bounded or run on a bounded window, so that reading takes linear time.

import { withoutTypesetting } from './latex.ts';

/** Takes Markdown and LaTeX off a text, and writes every way of framing an answer as the tag. */
export function plainText(text: string): string {
  const characters = text
    .replace(/[⁻⁺]?[⁰¹²³⁴-⁹]+/g, (power) => (power.length > 1 ? `^{${power}}` : `^${power}`))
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
export interface Setting {
  /** The text back to the mention before, and on to the end of the line. Both are cut short. */
  before: string;
  after: string;
  sentence: Sentence;
  /** The sentence up to here, cut short. */
  lead: string;
}

const WINDOW = 120;

/** `spans` are in the order of the text. */
export function inSetting<T extends Span>(text: string, spans: T[]): (T & Setting)[] {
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
