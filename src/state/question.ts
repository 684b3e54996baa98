import type { Question } from '../core/question.ts';
import { parseNumber } from '../grading/answers/numerals.ts';
import { BUILT_IN_QUESTIONS } from '../tasks/built-in.ts';
import { BLANK_QUESTION, changePreferences, shown, useDocument } from './document/store.ts';

/** The question that Deliberate and Steer share. */
export const useQuestion = (): Question => useDocument(({ question }) => question);

export function pickQuestion(question: Question): void {
  changePreferences({ question });
}

/** Whether an edit leaves at least half of a text as it was, at its start and its end. */
function isMostlyKept(before: string, after: string): boolean {
  const most = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < most && before[head] === after[head]) head++;
  while (head + tail < most && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return 2 * (head + tail) >= before.length;
}

/** Replacing a question, or any edit of a built-in one, drops its options and answer, which would grade another question. */
export function typeQuestion(question: string): void {
  const current = shown().question;
  const builtIn = BUILT_IN_QUESTIONS.some(
    (own) => own.id === current.id && own.question === current.question && own.answer === current.answer,
  );
  pickQuestion({
    ...(builtIn || !isMostlyKept(current.question, question) ? BLANK_QUESTION : current),
    question,
  });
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
