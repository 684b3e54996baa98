import { isPhraseAt, phraseOf, plainText, type Span, type Word, wordsOf } from './reply.ts';

/** How the model saw the options: lettered, as bullets without letters, or not at all. */
export type OptionsSeen = 'shown' | 'listed' | 'hidden';

/** A place where a reply may name an option. */
export interface Mention extends Span {
  choice: number;
  /**
   * `marked` is "(B)", "B)" or "option B", and `labelled` a letter with its option's text. A `bare` or `lower`
   * letter may be something else, as in "vitamin C".
   */
  form: 'labelled' | 'marked' | 'text' | 'bare' | 'lower';
}

/** Follows the letters "A" and "I", and never the article or the pronoun. */
const AFTER_A_LETTER =
  /^ (?:is|isn't|because|since|as|and|or|but|seems|looks|fits|which|not|then|here|instead)\b/;

function letterAt(text: string, word: Word, count: number): Mention | undefined {
  const choice = word.text.charCodeAt(0) - 'a'.charCodeAt(0);
  const letter = text.slice(word.start, word.end);
  if (!/^[a-z]$/i.test(letter) || choice >= count) return undefined;
  const before = text.slice(Math.max(0, word.start - 12), word.start);
  const after = text.slice(word.end, word.end + 12);
  if (/[\w°'/]$|\w[.-]$/.test(before) && !/\b[A-Z]\/$/.test(before)) return undefined;
  if (/^(?:[\d']|[.-][a-z]| ?=)/i.test(after)) return undefined;

  const open = /(?<!\w)[([] ?$/.exec(before)?.[0];
  const close = /^ ?[)\]]/.exec(after)?.[0];
  if (close && (open || /(?:^|\n|[\w:.] ?(?<= ))$/.test(before))) {
    return { choice, form: 'marked', start: word.start - (open?.length ?? 0), end: word.end + close.length };
  }
  const isWord = /^[aAI]$/.test(letter) && /^ ["']?[\p{L}\d]/u.test(after) && !AFTER_A_LETTER.test(after);
  const isNamed = /\b(?:option|choice|letter)s? $/i.test(before);
  if (isWord && !(isNamed && letter !== 'a')) return undefined;
  const form = isNamed ? 'marked' : letter === word.text ? 'lower' : 'bare';
  return { ...word, choice, form };
}

/** An option may be the very word that announces an answer. */
const IS_CUE = /^answer(?: is\b|:|\])/i;

/** The mentions in a plain text, in order. Where options overlap, the longest is meant. */
export function mentionsOf(text: string, choices: string[], seen: OptionsSeen): Mention[] {
  const words = wordsOf(text);
  const options = choices.map((choice, index) => {
    const plain = plainText(choice);
    return {
      index,
      plain,
      phrase: phraseOf(choice),
      tail: plain.slice(wordsOf(plain).at(-1)?.end).replace(/\.$/, ''),
    };
  });
  const longestFirst = options.toSorted((a, b) => b.phrase.length - a.phrase.length);
  const mentions: Mention[] = [];

  for (let at = 0; at < words.length; at++) {
    const word = words[at]!;
    /** Moves past an option's text, which may end in a sign such as "%" or "?". */
    const endOf = ({ phrase, tail }: (typeof options)[number], from: number): number => {
      at = from + phrase.length - 1;
      const { end } = words[at]!;
      return text.startsWith(tail, end) ? end + tail.length : end;
    };
    const letter = seen === 'shown' ? letterAt(text, word, choices.length) : undefined;
    const fitting = longestFirst.filter(({ phrase }) => isPhraseAt(words, at, phrase));
    // Options may differ only in case, as genotypes do.
    const named =
      fitting.find(
        ({ plain, phrase }) =>
          phrase.length === fitting[0]!.phrase.length && text.startsWith(plain, word.start),
      ) ?? fitting[0];
    if (letter && (letter.form === 'marked' || (named?.phrase.length ?? 0) < 2)) {
      const option = options[letter.choice]!;
      const from = [at + 1, at + 2].find(
        (next) =>
          isPhraseAt(words, next, option.phrase) &&
          /^[^\p{L}\d\n]{0,4}(?:(?:an?|the) )?$/iu.test(text.slice(letter.end, words[next]!.start)),
      );
      mentions.push(from === undefined ? letter : { ...letter, form: 'labelled', end: endOf(option, from) });
    } else if (named && !IS_CUE.test(text.slice(word.start, word.end + 4))) {
      mentions.push({ choice: named.index, form: 'text', start: word.start, end: endOf(named, at) });
    }
  }
  return mentions;
}
