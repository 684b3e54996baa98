import type { Command } from 'commander';
import { UserError } from '../core/errors.ts';
import { choiceLetter, MAX_CHOICES, type Question } from '../core/question.ts';
import { parseNumber } from '../grading/answers/numerals.ts';

export interface QuestionFlags {
  choice?: string[];
  answer?: string;
}

export function addQuestionOptions(command: Command): Command {
  return command
    .option('--choice <text>', 'an option; repeat it for each', (text, before: string[] = []) => [
      ...before,
      text,
    ])
    .option('--answer <key>', 'the right answer, to grade by: a letter, an option, a number or text');
}

function choiceIndex(choices: string[], key: string): number {
  const letter = /^\(?([a-z])[.)]?$/i.exec(key)?.[1]?.toUpperCase();
  const byLetter = choices.findIndex((_, index) => choiceLetter(index) === letter);
  const index =
    byLetter >= 0 ? byLetter : choices.findIndex((text) => text.trim().toLowerCase() === key.toLowerCase());
  if (index >= 0) return index;
  throw new UserError(
    'bad-input',
    `--answer ${key} is none of the options. Give a letter from A to ${choiceLetter(choices.length - 1)}, or an option's text.`,
  );
}

export function typedQuestion(question: string, { choice: choices = [], answer }: QuestionFlags): Question {
  if (question.trim() === '') throw new UserError('bad-input', 'The question is empty.');
  const base = { id: 'typed', question, choices };
  const key = answer?.trim();
  if (choices.length === 0) {
    if (!key) return { ...base, kind: 'free', answer: null };
    return { ...base, kind: parseNumber(key) === undefined ? 'text' : 'number', answer: key };
  }
  if (choices.length < 2 || choices.length > MAX_CHOICES || choices.some((text) => text.trim() === '')) {
    throw new UserError(
      'bad-input',
      `Give from 2 to ${MAX_CHOICES} options, each with its own --choice and none empty.`,
    );
  }
  return { ...base, kind: 'choice', answer: key ? choiceIndex(choices, key) : null };
}
