/** A phase's thinking and the answer that follows it. The tags are told by their tokens, so no text can fake one. */
import type { Phase, RunToken, Thinking } from './run.ts';

export const MARKERS = ['wait', 'actually', 'alternatively'] as const;
export type Marker = (typeof MARKERS)[number];

/** A marker opens a sentence, or is the "wait" of "But wait". In "they wait" or "it is actually red" it marks nothing. */
const MARKER = /\b(?:Wait|Actually|Alternatively)\b|(?<=\b(?:[Bb]ut|[Oo]h|[Nn]o|[Hh]mm),? )wait\b/g;
const TAG = /<\/?think>|\[\/?THINK\]/g;

type Tokens = readonly Pick<RunToken, 'text' | 'forced'>[];

const textOf = (tokens: Tokens): string => tokens.map(({ text }) => text).join('');

/** The model's own markers in these tokens, each with the tokens that it lies in: `from`, and up to but not including `to`. */
export function markersIn(tokens: Tokens): { marker: Marker; from: number; to: number }[] {
  let [index, end] = [0, 0];
  const tokenAt = (offset: number): number => {
    while (end <= offset) end += tokens[index++]!.text.length;
    return index - 1;
  };
  return [...textOf(tokens).matchAll(MARKER)]
    .map(({ 0: word, index: offset }) => ({
      marker: word.toLowerCase() as Marker,
      from: tokenAt(offset),
      to: tokenAt(offset + word.length - 1) + 1,
    }))
    .filter(({ from }) => !tokens[from]!.forced);
}

/** As much of the thinking as lies in these tokens, with its markers counted. */
export function thinkingIn(tokens: Tokens, thinking: Thinking | undefined): Pick<Phase, 'thinking'> {
  if (!thinking) return {};
  const markers = { wait: 0, actually: 0, alternatively: 0 };
  for (const { marker } of markersIn(tokens.slice(0, thinking.tokens))) markers[marker]++;
  const closed = thinking.closed && thinking.tokens <= tokens.length;
  return { thinking: { tokens: Math.min(thinking.tokens, tokens.length), closed, markers } };
}

/** The thinking as it is counted: without the tokens at the `forced` places. */
export const ownThinking = (thinking: Thinking, forced: readonly number[] = []): Thinking => ({
  ...thinking,
  tokens: thinking.tokens - forced.filter((at) => at < thinking.tokens).length,
});

/** The text before and after the first closing tag that a person has typed. */
export function splitAtClosingTag(text: string): [before: string, after?: string] {
  const tag = /<\/think>|\[\/THINK\]/.exec(text);
  return tag ? [text.slice(0, tag.index), text.slice(tag.index + tag[0].length)] : [text];
}

type Written = Pick<Phase, 'text' | 'thinking'> & { tokens: Tokens };

/** A phase's text in two: what it thought, without the tags, and what follows. */
export function splitThinking({ text, tokens, thinking }: Written): { thought?: string; answer: string } {
  if (!thinking) return { answer: text };
  const answer = textOf(tokens.slice(thinking.tokens));
  const closing = thinking.closed ? (tokens[thinking.tokens - 1]?.text.match(TAG)?.[0].length ?? 0) : 0;
  const thought = text.slice(0, text.length - answer.length - closing);
  return { thought: thought.replace(/^\s*(?:<think>|\[THINK\])/, ''), answer };
}

/** What is graded: nothing of the thinking, closed or not. Tags in the answer are only quoted, and mean nothing. */
export function gradedText(phase: Written): string {
  return phase.thinking ? splitThinking(phase).answer.replace(TAG, '') : phase.text;
}

/** What a later prompt quotes of a phase: its answer or, where it got no further, its thinking. */
export function quotedText(phase: Written): string {
  const { thought, answer } = splitThinking(phase);
  return thought === undefined ? answer : answer.trim() || thought.trim();
}
