/** Where in a phase belief is read, besides its start and its end. */
import type { Phase } from '../core/run.ts';

/** The fewest tokens between two checkpoints. A read-out costs about three steps of decoding, and thinking is long. */
const LEAST_TOKENS = { sentence: 3, paragraph: 16 };
/** A paragraph of thinking that is longer than this gets a checkpoint at its next sentence's end. */
const LONG_PARAGRAPH = 96;

/** The full stop of "1." in a list, of an initial and of "e.g." ends no sentence. */
const SENTENCE_END = /(?<!(?:^|\n)\s*\d+|\b(?:[A-Z]\.[A-Z]|e\.g|i\.e|Mrs?|Ms|Dr|St|vs))[.!?…]["'”’)\]*]*$/;
const FULL_WIDTH_END = /[。！？]$/;
/** Enough for the longest abbreviation. */
const LOOK_BACK = 5;

type Written = Pick<Phase, 'thinking'> & { tokens: readonly { text: string }[] };

/** Whether a checkpoint follows the first `at` tokens, where the one before followed `last`. It reads the next token too. */
export function isCheckpoint({ tokens, thinking }: Written, at: number, last: number): boolean {
  if (thinking?.closed && at === thinking.tokens) return true;
  const textFrom = (from: number): string =>
    tokens
      .slice(Math.max(0, from), at)
      .map(({ text }) => text)
      .join('');
  const [ending, next] = [textFrom(at - LOOK_BACK), tokens[at]!.text];
  const endsSentence =
    (SENTENCE_END.test(ending) && /^\s/.test(next)) || FULL_WIDTH_END.test(ending) || ending.endsWith('\n');
  if (!endsSentence || !/[\p{L}\p{N}]/u.test(textFrom(last))) return false;
  if (at >= (thinking?.tokens ?? 0)) return at - last >= LEAST_TOKENS.sentence;
  return at - last >= (ending.endsWith('\n\n') ? LEAST_TOKENS.paragraph : LONG_PARAGRAPH);
}

/** Returns a function that takes a growing phase, and gives the checkpoints that it has passed since the last call. */
export function checkpointFinder(from = 0): (phase: Written) => number[] {
  let [seen, last] = [from, from];
  return (phase) => {
    const found = [];
    while (seen < phase.tokens.length - 1) if (isCheckpoint(phase, ++seen, last)) found.push((last = seen));
    return found;
  };
}

/** The stretch between two checkpoints that holds a token. */
export function sentenceAround(phase: Written, index: number): { from: number; to: number } {
  const asSentences = { tokens: phase.tokens };
  let from = 0;
  for (let at = 1; at < phase.tokens.length; at++) {
    if (at !== phase.thinking?.tokens && !isCheckpoint(asSentences, at, from)) continue;
    if (at > index) return { from, to: at };
    from = at;
  }
  return { from, to: phase.tokens.length };
}
