// Every pattern in this folder is either bounded or run on a bounded window, so that reading takes linear time.

const OPEN_TAG = '[ANSWER]';
const CLOSE_TAG = '[/ANSWER]';

/** Takes Markdown and LaTeX off a text, and writes every way of framing an answer as the tag. */
export function plainText(text: string): string {
  return text
    .replace(/(?<=\p{L})[²³]/gu, '')
    .replace(/(\d)([¼½¾⅓⅔])/g, '$1 $2')
    .normalize('NFKC')
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/−|(?<!\w)–(?=\d)/g, '-')
    .replace(/⁄/g, '/')
    .replace(/。/g, '. ')
    .replace(/\r\n?/g, '\n')
    .replace(/<<[^<>\n]{0,200}>>/g, '')
    .replace(/\{,\}/g, ',')
    .replace(/\\(?:text[a-z]{0,4}|math[a-z]{2,3}|mbox)\s?\{([^{}]{0,200})\}/g, '$1')
    .replace(/\\[dt]?frac\{([^{}]{1,40})\}\{([^{}]{1,40})\}/g, '$1/$2')
    .replace(/\\(?:times|cdot)\b/g, '×')
    .replace(/\\(?:boxed|fbox)\s?\{((?:[^{}]|\{[^{}]{0,40}\}){0,200})\}?/g, `${OPEN_TAG} $1 ${CLOSE_TAG}`)
    .replace(/[[<](\/?) ?(?:final[ _])?answer ?[\]>]/gi, '[$1ANSWER]')
    .replace(/\\(?:left|right|[()[\],!;])|\\(?=[$% ])|<\/?(?:b|i|em|strong)>/g, '')
    .replace(/\*\*|__|[$`]|(?<![\w)])[*_](?=[\w(])|(?<=[\p{L}).])[*_](?![\w(])/gu, '')
    .replace(/[^\S\n]+/g, ' ')
    .replace(/ ?\n\s*/g, '\n')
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
