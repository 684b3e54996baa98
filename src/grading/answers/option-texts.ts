import { plainText } from './reply.ts';
import { ARTICLES, NEGATIONS, phraseOf, setOf, singularOf, stemOf, type Word, wordsOf } from './words.ts';

/** A restated option may gain or lose these. */
const OPTIONAL = new Set([
  ...ARTICLES,
  ...setOf('it they is are was were be being will would can could may might does do that which also'),
]);
const OPENING = setOf('to by because');
const COUNTS = 'two three four five six seven eight nine ten eleven twelve'.split(' ');
/** An option of this many words is still itself with a few words put in. */
const SENTENCE_LENGTH = 4;

/** Where an option's text stands among a reply's words. `to` is the index of its last word. */
export interface OptionMatch {
  choice: number;
  to: number;
  /** The offset after it, and after a sign that it ends in, such as "%" or "?". */
  end: number;
}

const inDigits = (word: string): string => (COUNTS.includes(word) ? String(COUNTS.indexOf(word) + 2) : word);

/** The same for "evaporates" and "evaporation", and for "camouflage" and "camouflaging". */
const actionOf = (word: string): string =>
  word.replace(/(?<=.{5})at(?:ions?|ing|e[sd]?)$/, '').replace(/(?<=.{8})ing$/, 'e');

interface Option {
  choice: number;
  plain: string;
  phrase: string[];
  /** What is left of a word to be compared. */
  keyOf: (word: string) => string;
  /** The keys that a restatement must have, in each order that they may come in. */
  orders: string[][];
  tail: string;
}

function optionOf(text: string, choice: number): Option {
  const plain = plainText(text);
  const phrase = phraseOf(text);
  const needed = phrase.filter((word, at) => !OPTIONAL.has(word) && !(at === 0 && OPENING.has(word)));
  // One word alone keeps its other endings: weathering is not weather.
  const inflect = needed.length > 1 ? stemOf : singularOf;
  const keyOf = (word: string): string => inflect(actionOf(inDigits(word)));
  // In "vitamin A" and "it will", the small word is the point.
  const keys = OPTIONAL.has(phrase.at(-1) ?? '') ? [] : needed.map(keyOf);
  const orders = keys.length === 3 && keys[1] === 'and' ? [keys, keys.toReversed()] : [keys];
  const tail = plain.slice(wordsOf(plain).at(-1)?.end).replace(/\.$/, '');
  return { choice, plain, phrase, keyOf, orders, tail };
}

/** Finds options by their text: word for word, or with other inflections, articles and a few more words. */
export function optionFinder(
  text: string,
  words: Word[],
  choices: string[],
): (at: number) => OptionMatch | undefined {
  const options = choices.map(optionOf);
  const optionWords = new Set(options.flatMap(({ phrase }) => phrase.filter((word) => word.length > 3)));

  function restatedTo({ keyOf, plain }: Option, keys: string[], from: number): number | undefined {
    let spare = keys.length < SENTENCE_LENGTH ? 0 : Math.floor(keys.length / 2);
    let matched = 0;
    for (let at = from; at < Math.min(words.length, from + 3 * keys.length); at++) {
      const word = words[at]!;
      const gap = at > from ? text.slice(words[at - 1]!.end, word.start) : '';
      if (/[\n;:]|[.!?] /.test(gap) || (gap.includes(',') && !plain.includes(','))) return undefined;
      if (keyOf(word.text) === keys[matched]) {
        // "Earth's moon" does not name Earth.
        if (++matched === keys.length) return text[word.end - 2] === "'" ? undefined : at;
      } else if (at === from) {
        return undefined;
      } else if (!OPTIONAL.has(word.text)) {
        if (spare-- === 0 || NEGATIONS.has(word.text) || optionWords.has(word.text)) return undefined;
      }
    }
    return undefined;
  }

  function matchOf(option: Option, at: number): { option: Option; to: number; closeness: number }[] {
    const { phrase, plain, orders } = option;
    if (phrase.length > 0 && phrase.every((word, offset) => words[at + offset]?.text === word)) {
      // Options may differ only in case, as genotypes do.
      const closeness = text.startsWith(plain, words[at]!.start) ? 2 : 1;
      return [{ option, to: at + phrase.length - 1, closeness }];
    }
    const to = orders.map((keys) => restatedTo(option, keys, at)).find((last) => last !== undefined);
    return to === undefined ? [] : [{ option, to, closeness: 0 }];
  }

  return (at) => {
    if (at >= words.length) return undefined;
    const [best, second] = options
      .flatMap((option) => matchOf(option, at))
      .sort((a, b) => b.to - a.to || b.closeness - a.closeness);
    if (!best) return undefined;
    const { option, to, closeness } = best;
    if (closeness === 0 && second?.to === to && second.option.plain !== option.plain) return undefined;
    const { end } = words[to]!;
    return {
      choice: option.choice,
      to,
      end: text.startsWith(option.tail, end) ? end + option.tail.length : end,
    };
  };
}
