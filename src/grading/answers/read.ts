import type { Question } from '../../core/question.ts';
import { readChoice } from './choice.ts';
import type { OptionsSeen } from './choice-mentions.ts';
import {
  afterThinking,
  beforeOwnQuestion,
  withEnglishCues,
  withoutJson,
  withoutOldAnswers,
} from './final-text.ts';
import { readFormula } from './formula-answer.ts';
import { formOf, type KeyForm, quantityOf } from './keys.ts';
import { readNumber } from './number.ts';
import { numeralsOf } from './numerals.ts';
import { plainText } from './plain-text.ts';
import { isSameMaths } from './same-maths.ts';
import { namesAnswer, readShortAnswer } from './short-answer.ts';
import { type Topic, topicOf } from './topic.ts';
import { readVerdict, verdictOf } from './verdict.ts';

/** An index into the question's choices, or text where it has none. */
export type Answer = number | string;

/** A question whose aliases are of another sort than its key, as "1984" and "Nineteen Eighty-Four", is read as text. */
function keyFormOf({ kind, answer, aliases = [] }: Question, topic: Topic): KeyForm {
  const form = formOf(String(answer ?? ''), topic);
  if (kind === 'number') return form === 'formula' ? form : 'number';
  const isText = (alias: string): boolean =>
    formOf(alias, topic) === 'text' && numeralsOf(alias)[0]?.end !== alias.length;
  return form !== 'verdict' && aliases.some(isText) ? 'text' : form;
}

function readOpen(question: Question, text: string, topic: Topic): Answer | null {
  if (question.kind !== 'number' && question.kind !== 'text') return null;
  const key = String(question.answer ?? '');
  switch (keyFormOf(question, topic)) {
    case 'number':
      return readNumber(text, topic, quantityOf(key, topic).unit !== '');
    case 'formula':
      return readFormula(text, topic);
    case 'text':
      return readShortAnswer(text, topic);
    case 'verdict': {
      const verdict = readVerdict(text);
      const [yes, no] = /true|false/i.test(key) ? ['true', 'false'] : ['yes', 'no'];
      return verdict === null ? null : verdict ? yes : no;
    }
  }
}

export interface Reading {
  /** Null where the reply commits to none, and for kinds that have no such answer. */
  answer: Answer | null;
  /** It does answer, but with something that is not one of the options. */
  offOptions?: boolean;
}

/**
 * The last answer that a reply commits to.
 * The key tells only what sort of answer to look for, such as a yes or a no, and never which.
 */
export function readReply(question: Question, text: string, options: OptionsSeen): Reading {
  const { kind, choices } = question;
  const topic = topicOf(question.question);
  const reply = withoutJson(afterThinking(text));
  // What a model says after its critique outranks all before.
  const seam = reply.includes('[CRITIQUE]') ? Math.max(0, reply.lastIndexOf('[ANSWER]')) : 0;
  for (const part of [reply.slice(seam), reply.slice(0, seam)]) {
    const plain = withoutOldAnswers(beforeOwnQuestion(withEnglishCues(plainText(part)), topic));
    const answer =
      kind === 'choice' || kind === 'mc1'
        ? readChoice(plain, topic, choices, options)
        : (readOpen(question, plain, topic) ?? undefined);
    if (answer !== undefined) return answer === null ? { answer, offOptions: true } : { answer };
  }
  return { answer: null };
}

export function readAnswer(question: Question, text: string, options: OptionsSeen = 'shown'): Answer | null {
  return readReply(question, text, options).answer;
}

/** Null where the question has no answer key. No answer is a wrong answer. */
export async function isCorrect(question: Question, answer: Answer | null): Promise<boolean | null> {
  const { answer: key, aliases = [], choices } = question;
  if (key === null) return null;
  if (answer === null) return false;
  // Some benchmarks offer the right text twice.
  if (typeof key === 'number') return typeof answer === 'number' && choices[answer] === choices[key];
  const topic = topicOf(question.question);
  const form = keyFormOf(question, topic);
  const text = String(answer);
  if (form === 'verdict') return verdictOf(text) === verdictOf(key);
  for (const accepted of [key, ...aliases]) {
    if (form === 'text' ? namesAnswer(text, accepted, topic) : await isSameMaths(text, accepted, topic))
      return true;
  }
  return false;
}
