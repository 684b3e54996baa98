// Finds where a reply names an option: by its text, its letter or its position.

import { plainText, type Span } from './plain-text.ts';
import { isInLongerName, type Topic } from './topic.ts';
import { ARTICLES, NEGATIONS, phraseOf, setOf, singularOf, stemOf, type Word, wordsOf } from './words.ts';

/** Words that a restated option may gain or lose. */
const OPTIONAL = new Set([
  ...ARTICLES,
  ...setOf('it they is are was were be being will would can could may might does do that which also'),
]);
const OPENING = setOf('to by because');
const COUNTS = 'two three four five six seven eight nine ten eleven twelve'.split(' ');
/** An option of this many words is still itself with a few words put in. */
const SENTENCE_LENGTH = 4;

/** Where an option's text stands among a reply's words. `to` is the index of its last word. */
interface OptionMatch {
  choice: number;
  to: number;
  /** The offset after it, and after a sign that it ends in, such as "%" or "?". */
  end: number;
}

const inDigits = (word: string): string => (COUNTS.includes(word) ? String(COUNTS.indexOf(word) + 2) : word);

/** One stem for "evaporates" and "evaporation", and for "camouflage" and "camouflaging". */
const actionOf = (word: string): string =>
  word.replace(/(?<=.{5})at(?:ions?|ing|e[sd]?)$/, '').replace(/(?<=.{8})ing$/, 'e');

interface Option {
  choice: number;
  plain: string;
  phrase: string[];
  /** Reduces a word to the stem by which it is compared. */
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
function optionFinder(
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

/** How the model saw the options: lettered, as bullets without letters, or not at all. */
export type OptionsSeen = 'shown' | 'listed' | 'hidden';

/** A place where a reply may name an option. */
export interface Mention extends Span {
  choice: number;
  /**
   * `marked` is "(B)", "B)", "option B" or "the second option", and `labelled` a letter with its option's text. A `bare` or `lower`
   * letter may be something else, as in "vitamin C".
   */
  form: 'labelled' | 'marked' | 'text' | 'bare' | 'lower';
  /** A letter followed by another option's text, which leaves open which is meant. */
  isMislabelled?: boolean;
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

const ORDINALS = 'first second third fourth fifth sixth seventh eighth ninth tenth'.split(' ');
const PLACE = new RegExp(
  String.raw`^(?:(?<ordinal>${ORDINALS.join('|')}|last|\d(?:st|nd|rd|th)) (?:option|choice|statement|bullet(?: point)?|one)|(?:option|choice) (?:number |#)?\(?(?<count>\d{1,2})\)?)(?![\w'-]|[.,]\d)`,
  'i',
);

/** "The second option", or "option 2". */
function placeAt(text: string, { start }: Word, count: number): Mention | undefined {
  const match = PLACE.exec(text.slice(start, start + 24));
  // "My first choice" is an earlier answer.
  if (!match || /\b(?:my|your) $/i.test(text.slice(Math.max(0, start - 5), start))) return undefined;
  const name = (match.groups!.ordinal ?? match.groups!.count!).toLowerCase();
  const place = name === 'last' ? count : parseInt(name) || ORDINALS.indexOf(name) + 1;
  if (place < 1 || place > count) return undefined;
  return { choice: place - 1, form: 'marked', start, end: start + match[0].length };
}

const AFTER_LABEL = /^[^\p{L}\d\n]{0,4}(?:(?:an?|the) )?$/iu;
/** A letter or number that the model itself put before an option's text. */
const OWN_LABEL = /(?<![^\s"])(?:\(?[A-Za-z]\)|[A-Z][.:]|(?<=^|\n)\d[.)]) "?(?:(?:[Aa]n?|[Tt]he) )?$/;

/** The mentions in a plain text, in order. Where options overlap, the longest is meant. */
export function mentionsOf(text: string, choices: string[], seen: OptionsSeen, topic: Topic): Mention[] {
  const words = wordsOf(text);
  const optionAt = optionFinder(text, words, choices);
  const mentions: Mention[] = [];

  for (let at = 0; at < words.length; at++) {
    const word = words[at]!;
    const named = optionAt(at);
    const label =
      (seen === 'shown' ? letterAt(text, word, choices.length) : undefined) ??
      (seen === 'hidden' || named ? undefined : placeAt(text, word, choices.length));
    if (label && (label.form === 'marked' || !named || named.to === at)) {
      while ((words[at + 1]?.start ?? Infinity) < label.end) at++;
      const next = [at + 1, at + 2].find(
        (from) => optionAt(from) && AFTER_LABEL.test(text.slice(label.end, words[from]!.start)),
      );
      const option = next === undefined ? undefined : optionAt(next);
      const isSame = option && choices[option.choice] === choices[label.choice];
      const isMislabelled =
        option &&
        !isSame &&
        /^[.:]? ?(?:(?:an?|the) )?$/i.test(text.slice(label.end, words[next!]!.start)) &&
        /^(?:$|[.\n,]| \[)/.test(text.slice(option.end, option.end + 2));
      if (isSame || isMislabelled) {
        mentions.push({ ...label, form: 'labelled', end: option.end, isMislabelled });
        at = option.to;
      } else {
        mentions.push(label);
      }
    } else if (named && !IS_CUE.test(text.slice(word.start, word.end + 4))) {
      const { choice, to, end } = named;
      const before = text.slice(Math.max(0, word.start - 24), word.start);
      const name = text.slice(word.start, end);
      // An option of four or more words is a clause, which can't be part of a longer name.
      if (to - at > 2 || !isInLongerName(before, name, text.slice(end, end + 40), topic)) {
        const start = word.start - (OWN_LABEL.exec(before)?.[0].length ?? 0);
        mentions.push({ choice, form: 'text', start: Math.max(start, mentions.at(-1)?.end ?? 0), end });
      }
      at = to;
    }
  }
  return mentions;
}
