import { normalised } from './format.ts';

/** English words from which a remark about any answer at all can be built. */
const STOCK_WORDS = new Set(
  `a about above accuracy accurate accurately add added additional address addresses adequate all already also an and
  answer answered answers any anything appears are as at bad be been benefit better bit brief but by can change changes
  clarity clear clearer clearly complete completely comprehensive concise contain contains context correct correctly could
  critique depth detail detailed details do does doesn draft elaborate elaboration enough error errors example examples
  expanded explain explained explanation fine first flaw flawed flaws for found from further general generally generic give
  good great has have helpful here however i improve improved improvement improvements in inaccurate include incomplete
  incorrect information initial is isn issue issues it its just lack lacking lacks little long longer looks may might minor
  missing mistake mistakes more mostly much my n need needed needs no none not nothing nuance of ok okay on or overall perfect
  perhaps previous problem problems provide provided provides quality question quite rather reply response right room s see
  seems short shorter should simple simplistic slightly so some somewhat sound specific still sufficient t than that the there
  this thorough though thought to too unclear use vague very was well which while with would written wrong yet`.split(
    /\s+/,
  ),
);

/** Scripts without spaces count a word for each character. */
const WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|[\p{L}\p{M}\p{N}]+/gu;
const FEWEST_WORDS = 4;

const wordsOf = (text: string): string[] => normalised(text).match(WORD) ?? [];

/** Why a critique teaches nothing, if that can be told from its words alone. */
export function lazinessOf(critique: string, draft: string): string | undefined {
  const words = wordsOf(critique);
  if (words.length < FEWEST_WORDS) return `It has fewer than ${FEWEST_WORDS} words.`;
  if (words.every((word) => STOCK_WORDS.has(word))) return 'It would fit any draft.';
  return ` ${wordsOf(draft).join(' ')} `.includes(` ${words.join(' ')} `)
    ? 'It only repeats the draft.'
    : undefined;
}
