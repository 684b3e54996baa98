import { optionFinder } from './option-texts.ts';
import type { Span } from './reply.ts';
import { isInLongerName, type Topic } from './topic.ts';
import { type Word, wordsOf } from './words.ts';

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
      // A clause is no name, and may run on.
      if (to - at > 2 || !isInLongerName(before, name, text.slice(end, end + 40), topic)) {
        const start = word.start - (OWN_LABEL.exec(before)?.[0].length ?? 0);
        mentions.push({ choice, form: 'text', start: Math.max(start, mentions.at(-1)?.end ?? 0), end });
      }
      at = to;
    }
  }
  return mentions;
}
