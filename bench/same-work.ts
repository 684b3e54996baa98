/** Shows how far two runs of the experiment did the same work. */
import { sum } from 'd3-array';

export const METHOD_NAMES = ['vanilla', 'wait', 'steer'] as const;

export interface Reply {
  /** Of the first turn, for `vanilla`. */
  prompt: number[];
  /** Of the last turn. */
  tokens: number[];
  answer: number | string | null;
}

/** By method, in the order of the questions. */
export type Replies = Record<(typeof METHOD_NAMES)[number], Reply[]>;

export interface Work {
  replies: Replies;
  /** Generated only to find Δ. */
  reflectionTokens: number;
}

const tokensOf = (replies: Reply[]): number => sum(replies, ({ tokens }) => tokens.length);

export function describeWork(ours: Work, theirs: Work): string[] {
  function agreeing(method: keyof Replies, key: keyof Reply): string {
    const mine = ours.replies[method];
    const same = mine.filter((reply, at) => String(reply[key]) === String(theirs.replies[method][at]?.[key]));
    return `${same.length} of ${mine.length}`;
  }
  return [
    `The same prompt ids for ${agreeing('vanilla', 'prompt')} questions.`,
    ...METHOD_NAMES.map(
      (method) =>
        `${method}: ${tokensOf(ours.replies[method])} tokens against PyTorch's ${tokensOf(theirs.replies[method])}; ` +
        `the same answer for ${agreeing(method, 'answer')}, the same text for ${agreeing(method, 'tokens')}.`,
    ),
    `Reflections for Δ: ${ours.reflectionTokens} tokens against PyTorch's ${theirs.reflectionTokens}.`,
  ];
}
