import { create } from 'zustand';
import type { Question } from '../core/question.ts';
import { parseNumber } from '../grading/answers/numerals.ts';
import { BUILT_IN_QUESTIONS } from '../tasks/built-in.ts';

const BLANK: Question = { id: 'typed', kind: 'free', question: '', choices: [], answer: null };

/** The question that Deliberate and Steer share. */
export const useQuestion = create<Question>(() => BLANK);

export function pickQuestion(question: Question): void {
  useQuestion.setState(question, true);
}

/** Typing over a built-in question drops its options and answer, which would grade another question. */
export function typeQuestion(question: string): void {
  const current = useQuestion.getState();
  const builtIn = BUILT_IN_QUESTIONS.some(
    (own) => own.id === current.id && own.question === current.question && own.answer === current.answer,
  );
  pickQuestion({ ...(builtIn ? BLANK : current), question });
}

export function readChoices(lines: string): string[] {
  return lines
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean);
}

/** Sets options and answer, and with them the kind of question. An answer that does not fit is dropped. */
export function setAnswerKey(choices: string[], answer: Question['answer']): void {
  const { id, question } = useQuestion.getState();
  const base = { ...BLANK, id, question };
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
