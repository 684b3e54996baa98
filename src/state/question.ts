import type { Question } from '../core/question.ts';
import { parseNumber } from '../grading/answers/numerals.ts';
import { BUILT_IN_QUESTIONS } from '../tasks/built-in.ts';
import { BLANK_QUESTION, changePreferences, shown, useDocument } from './document/store.ts';

/** The question that Deliberate and Steer share. */
export const useQuestion = (): Question => useDocument(({ question }) => question);

export function pickQuestion(question: Question): void {
  changePreferences({ question });
}

/** A slip of the keys is mended by replacing up to this many characters. */
const TYPO = 3;

/** How many characters of a text an edit has replaced: all but those that stay at its start and its end. */
function replacedIn(before: string, after: string): number {
  const most = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < most && before[head] === after[head]) head++;
  while (head + tail < most && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return before.length - head - tail;
}

/** The text that the options and the key were given for, as far as typing has added to it; and what it became. */
let keyed: { text: string; typed: Question } | undefined;

/** Other words drop the key, and another question its options too. Any edit of a built-in or recorded question drops both. */
export function typeQuestion(question: string): void {
  const current = shown().question;
  const text = keyed?.typed === current ? keyed.text : current.question;
  const replaced = replacedIn(text, question);
  const builtIn = BUILT_IN_QUESTIONS.some(
    (own) => own.id === current.id && own.question === current.question && own.answer === current.answer,
  );
  const isGiven = builtIn || !shown().preferences.question;
  const isNew = isGiven || 2 * replaced > text.length || (replaced > TYPO && current.choices.length === 0);
  pickQuestion({ ...(isNew ? BLANK_QUESTION : current), ...(replaced > TYPO && { answer: null }), question });
  keyed = { text: replaced === 0 ? question : text, typed: shown().question };
}

export function readChoices(lines: string): string[] {
  return lines
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean);
}

/** Sets options and answer, and with them the kind of question. An answer that does not fit is dropped. */
export function setAnswerKey(choices: string[], answer: Question['answer']): void {
  const { id, question } = shown().question;
  const base = { ...BLANK_QUESTION, id, question };
  const text = typeof answer === 'string' ? answer.trim() : '';
  if (choices.length > 0) {
    const index = typeof answer === 'number' && answer < choices.length ? answer : null;
    pickQuestion({ ...base, kind: 'choice', choices, answer: index });
  } else if (text === '') {
    pickQuestion(base);
  } else {
    pickQuestion({ ...base, kind: parseNumber(text) === undefined ? 'text' : 'number', answer: text });
  }
}

/** The key follows its option, wherever that moves and while its wording is edited, and goes when it does. */
export function editChoices(choices: string[]): void {
  const { choices: before, answer } = shown().question;
  if (typeof answer !== 'number') return setAnswerKey(choices, null);
  const edited = choices.filter((choice, at) => choice !== before[at]).length;
  const stays = choices[answer] === before[answer] || (choices.length === before.length && edited === 1);
  const index = stays ? answer : choices.indexOf(before[answer]!);
  setAnswerKey(choices, index < 0 ? null : index);
}
