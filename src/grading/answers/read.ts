import type { Question } from '../../core/question.ts';
import type { OptionsSeen } from './choice-mentions.ts';
import { readChoice } from './choice.ts';
import {
  CHECKS,
  type Claim,
  DECLINES,
  DOUBT,
  FIRM_CUE,
  IN_ASIDE,
  isAnnounced,
  isDismissed,
  isDistanced,
  isNegated,
  lastCommitment,
} from './cues.ts';
import {
  afterThinking,
  beforeOwnQuestion,
  withEnglishCues,
  withoutJson,
  withoutOldAnswers,
} from './final-text.ts';
import { formulasOf, withSigns } from './formulas.ts';
import { formOf, type KeyForm, quantityOf } from './keys.ts';
import { readNumber } from './number.ts';
import { numeralsOf } from './numerals.ts';
import { plainText, type Span, withSurroundings } from './plain-text.ts';
import { isSameMaths } from './same-maths.ts';
import { namesAnswer, readShortAnswer } from './short-answer.ts';
import { type Topic, topicOf } from './topic.ts';
import { readVerdict, verdictOf } from './verdict.ts';

const TAGGED = /(?<=\[ANSWER\] ?)[^\n]{1,400}?(?= ?\[\/ANSWER\])/g;

/** "x = 1 or x = 2" is one answer, and so is all that a tag holds. */
function answersOf(text: string): Span[] {
  const tagged = Array.from(text.matchAll(TAGGED), ({ 0: inside, index }) => ({
    start: index,
    end: index + inside.length,
  }));
  const spans: Span[] = [];
  for (const span of [...tagged, ...formulasOf(text, true)].sort((a, b) => a.start - b.start)) {
    const last = spans.at(-1);
    if (last && span.start < last.end) continue;
    if (last && /^(?:[,;] ?|,? (?:and|or) )$/.test(text.slice(last.end, span.start))) last.end = span.end;
    else spans.push({ ...span });
  }
  return spans;
}

const withoutSpaces = (text: string): string => text.replaceAll(' ', '');

/** The expression, equation, interval or list that a plain text finally gives. */
function readFormula(reply: string, topic: Topic): string | null {
  const text = withSigns(reply);
  const given = new Set(
    formulasOf(topic.text, true).map(({ start, end }) => withoutSpaces(topic.text.slice(start, end))),
  );
  const checksFrom = text.search(CHECKS);
  const claims: Claim<string>[] = [];
  for (const formula of withSurroundings(text, answersOf(text))) {
    const { start: at, end, lead, after, sentence } = formula;
    const value = text.slice(at, end).trim();
    if (isDistanced(formula) || /^ ?[-+*/×=^]/.test(after)) continue;
    if (isNegated(formula) || isDismissed(formula)) claims.push({ at, stance: 'rejected', value });
    else if (isAnnounced(formula)) claims.push({ at, stance: 'firm', value });
    else if (
      (/[^a-z]/i.test(value) || (/(?:^|\bis )$/.test(lead) && /^\.?$/.test(after))) &&
      !given.has(withoutSpaces(value)) &&
      !IN_ASIDE.test(lead) &&
      !/\b(?:where|when|for|with|at|step|by) (?:all |any )?$/i.test(lead) &&
      !(
        claims.length > 0 &&
        checksFrom >= 0 &&
        at > checksFrom &&
        !/^\s?(?:so|therefore|thus|hence)\b/i.test(lead)
      ) &&
      !DECLINES.test(sentence.text.slice(0, 200))
    ) {
      const followsCue = lead.search(FIRM_CUE) >= 0 && (claims.at(-1)?.at ?? -1) < sentence.start;
      claims.push({ at, stance: followsCue ? 'firm' : 'leaning', value });
    }
  }
  return lastCommitment(text, claims) ?? null;
}

/** An index into the question's choices, or text where it has none. */
export type Answer = number | string;

const isInWords = (key: string): boolean => /\p{L}/u.test(key) && numeralsOf(key).length === 0;

/** A question whose aliases are of another sort than its key, as "1984" and "Nineteen Eighty-Four", is read as text. */
function keyFormOf({ kind, answer, aliases = [] }: Question, topic: Topic): KeyForm {
  const key = String(answer ?? '');
  const form = formOf(key, topic);
  // A problem of mathematics may ask for a name, a direction or a letter.
  if (kind === 'number') return form === 'formula' || isInWords(key) ? form : 'number';
  const isText = (alias: string): boolean =>
    formOf(alias, topic) === 'text' && numeralsOf(alias)[0]?.end !== alias.length;
  return form !== 'verdict' && aliases.some(isText) ? 'text' : form;
}

const PLACEHOLDER = /\b(?:answer|number|letter|result|value|here)\b/i;

/** A last tag that holds algebra or words, such as "m - n" or "no solution". No number of the working outranks it. */
function taggedNonNumber(text: string, topic: Topic): string | undefined {
  const tag = [...text.matchAll(TAGGED)].at(-1);
  if (!tag) return undefined;
  const [inside, rest] = [tag[0].trim(), text.slice(tag.index + tag[0].length)];
  if (rest.search(DOUBT) >= 0 || rest.search(FIRM_CUE) >= 0 || /[=≈]/.test(inside)) return undefined;
  const isAlgebra = formOf(inside, topic) === 'formula' && /\b[a-z] ?[-+^]|\d[a-z]\^/i.test(inside);
  const isWords = isInWords(inside) && /^[\p{L} ]{3,}$/u.test(inside) && !PLACEHOLDER.test(inside);
  return isAlgebra || isWords ? inside : undefined;
}

function readOpen(question: Question, text: string, topic: Topic): Answer | null {
  if (question.kind !== 'number' && question.kind !== 'text') return null;
  const key = String(question.answer ?? '');
  switch (keyFormOf(question, topic)) {
    case 'number':
      return taggedNonNumber(text, topic) ?? readNumber(text, topic, quantityOf(key, topic).unit !== '');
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
