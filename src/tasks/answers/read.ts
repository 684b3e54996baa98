import type { Question } from '../../core/question.ts';
import { readChoice } from './choice.ts';
import type { OptionsSeen } from './choice-mentions.ts';
import { afterThinking, beforeOwnQuestion, withoutJson, withoutOldAnswers } from './final-text.ts';
import { withEnglishCues } from './languages.ts';
import { readNumber } from './number.ts';
import { formatNumber, parseNumber } from './numerals.ts';
import { plainText } from './reply.ts';
import { namesAnswer, readShortAnswer } from './short-answer.ts';
import { type Topic, topicOf } from './topic.ts';
import { readVerdict, verdictOf } from './verdict.ts';

/** An index into the question's choices, or text where it has none. */
export type Answer = number | string;

function readPlain(
  { kind, choices, answer }: Question,
  text: string,
  topic: Topic,
  options: OptionsSeen,
): Answer | null {
  if (kind === 'choice' || kind === 'mc1') return readChoice(text, topic, choices, options);
  if (kind === 'number') return readNumber(text, topic.text);
  if (kind !== 'text') return null;
  const key = String(answer ?? '');
  if (verdictOf(key) === undefined) return readShortAnswer(text, topic);
  const verdict = readVerdict(text);
  const [yes, no] = /true|false/i.test(key) ? ['true', 'false'] : ['yes', 'no'];
  return verdict === null ? null : verdict ? yes : no;
}

/**
 * The last answer that a reply commits to. Null where it commits to none, and for kinds that have no such answer.
 * The key tells only what sort of answer to look for, such as a yes or a no, and never which.
 */
export function readAnswer(question: Question, text: string, options: OptionsSeen = 'shown'): Answer | null {
  const topic = topicOf(question.question);
  const reply = withoutJson(afterThinking(text));
  // What a model says after its critique outranks all before.
  const seam = reply.includes('[CRITIQUE]') ? Math.max(0, reply.lastIndexOf('[ANSWER]')) : 0;
  for (const part of [reply.slice(seam), reply.slice(0, seam)]) {
    const plain = withoutOldAnswers(beforeOwnQuestion(withEnglishCues(plainText(part)), topic));
    const answer = readPlain(question, plain, topic, options);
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
      : verdictOf(accepted) !== undefined
        ? verdictOf(String(answer)) === verdictOf(accepted)
        : namesAnswer(String(answer), accepted, topicOf(question.question)),
  );
}
