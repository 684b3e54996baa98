import { plainText, type Span } from './plain-text.ts';

export const setOf = (words: string): Set<string> => new Set(words.split(' '));

export interface Word extends Span {
  /** In lower case, without accents. */
  text: string;
}

/** Chinese and Japanese have no spaces, so each character is a word. */
const UNSPACED = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]`;
const WORD = new RegExp(
  String.raw`(?:(?<![\w)])-)?\d+(?:[.,]\d+)*|${UNSPACED}|(?:(?!${UNSPACED})[\p{L}\p{M}])+(?:'[st]\b)?|[+<>=/#↑↓→]`,
  'gu',
);

/** Words, numbers with their sign, and the symbols that can tell one option from another. */
export function wordsOf(text: string): Word[] {
  return Array.from(text.matchAll(WORD), ({ 0: word, index }) => ({
    start: index,
    end: index + word.length,
    text: word
      .normalize('NFD')
      .replace(/[\u0300-\u036f']|,(?=\d{3})/g, '')
      .toLowerCase(),
  }));
}

/** The words that a phrase is recognised by: all but a leading article. */
export function phraseOf(text: string): string[] {
  const words = wordsOf(plainText(text)).map((word) => word.text);
  return words.length > 1 && /^\W*(a|an|the) /i.test(text) ? words.slice(1) : words;
}

export const ARTICLES = setOf('a an the its their his her');
export const NEGATIONS = setOf(
  'not no never neither nor cannot cant isnt arent wasnt werent doesnt dont didnt wont wouldnt without',
);
export const FUNCTION_WORDS = setOf(
  'a an the is are was were be been being it its they them their he she his her we our you your i my there these those that this ' +
    'of in on at to for from by with as into through during about between within around across along just and or but so if because since than ' +
    'which what who where when how why do does did has have had can could may might will would should must ' +
    'too also now then here instead indeed itself',
);

/** One form for a noun's singular and plural. */
export function singularOf(word: string): string {
  if (word.length < 4) return word;
  return word
    .replace(/ies$/, 'y')
    .replace(/(?<=[lae])ves$|(?<=i)fe$/, 'f')
    .replace(/(?<=s|x|ch|sh|o)es?$|(?<![siu])s$/, '');
}

/** One stem for every inflection of a word. Derived words stay apart: an organ is no organism. */
export function stemOf(word: string): string {
  return singularOf(word)
    .replace(/(?<=...)(?:ing|ed|e)$/, '')
    .replace(/(?<=..[^aeiou])y$/, 'i')
    .replace(/([b-df-hj-np-tv-z])\1$/, '$1');
}

/** The stems of the words that say what a plain text is about. */
export function contentOf(text: string): Set<string> {
  const words = wordsOf(text).filter((word) => !FUNCTION_WORDS.has(word.text));
  return new Set(words.map((word) => stemOf(word.text)));
}

export function overlapOf(words: Set<string>, topic: Set<string>): number {
  return [...words].filter((word) => topic.has(word)).length;
}
