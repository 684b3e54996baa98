/** How a long text is cut into blocks, which are drawn and laid out one by one. */
import type { RunToken } from '../../core/run.ts';

/** Tokens by their index: `from`, and up to but not including `to`. */
export interface Stretch {
  from: number;
  to: number;
}

/** From each length on, a block ends at such a token. Only the first keeps to the text's own line breaks. */
const ENDINGS: [length: number, ending: RegExp][] = [
  [48, /\n$/],
  [512, /[.!?]$/],
  [640, /$/],
];

/** More tokens at the end change only the last block. */
export function blocksOf(tokens: readonly Pick<RunToken, 'text'>[], { from, to }: Stretch): Stretch[] {
  const blocks: Stretch[] = [];
  let start = from;
  for (let end = from + 1; end <= to; end++) {
    const { text } = tokens[end - 1]!;
    if (end < to && !ENDINGS.some(([length, ending]) => end - start >= length && ending.test(text))) continue;
    blocks.push({ from: start, to: end });
    start = end;
  }
  return blocks;
}
