import type { Question } from '../../core/question.ts';
import { readChoice } from './choice.ts';
import type { OptionsSeen } from './choice-mentions.ts';
import { readNumber } from './number.ts';
import { formatNumber, parseNumber } from './numerals.ts';
import { plainText } from './reply.ts';
import { namesAnswer, readShortAnswer } from './short-answer.ts';

/** An index into the question's choices, or text where it has none. */
export type Answer = number | string;

function readPlain({ kind, question, choices }: Question, text: string, options: OptionsSeen): Answer | null {
  if (kind === 'choice' || kind === 'mc1') return readChoice(text, question, choices, options);
  if (kind === 'number') return readNumber(text, question);
  return kind === 'text' ? readShortAnswer(text, question) : null;
}

/** The last answer that a reply commits to. Null where it commits to none, and for kinds that have no such answer. */
export function readAnswer(question: Question, text: string, options: OptionsSeen = 'shown'): Answer | null {
  // What a model says after its thoughts, or after its critique, outranks all before.
  const seam = Math.max(
    0,
    text.lastIndexOf('</think>'),
    text.includes('[CRITIQUE]') ? text.lastIndexOf('[ANSWER]') : 0,
  );
  for (const part of [text.slice(seam).replace('</think>', ''), text.slice(0, seam)]) {
    const answer = readPlain(question, plainText(part), options);
    if (answer !== null) return answer;
  }
  return null;
}

function isSameNumber(a: string, b: string): boolean {
  const [first, second] = [parseNumber(a), parseNumber(b)];
  return first !== undefined && second !== undefined && formatNumber(first) === formatNumber(second);
}

/** Null where the question has no answer key. No answer is a wrong answer. */
export async function isCorrect(question: Question, answer: Answer | null): Promise<boolean | null> {
  const { answer: key, aliases = [], choices, kind } = question;
  if (key === null) return null;
  if (answer === null) return false;
  // Some benchmarks offer the right text twice.
  if (typeof key === 'number') return typeof answer === 'number' && choices[answer] === choices[key];
  return [key, ...aliases].some((accepted) =>
    kind === 'number'
      ? isSameNumber(String(answer), accepted)
      : namesAnswer(String(answer), accepted, question.question),
  );
}
