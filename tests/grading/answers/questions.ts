import { readFileSync } from 'node:fs';
import type { Question } from '../../../src/core/question.ts';
import { isCorrect, readAnswer } from '../../../src/grading/answers/read.ts';

export const fixture = (name: string) =>
  readFileSync(new URL(`../../fixtures/answers/${name}.jsonl`, import.meta.url), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

export const choice = (choices: string[], question = 'Which is it?'): Question => ({
  id: '1',
  kind: 'choice',
  question,
  choices,
  answer: 0,
});
export const open = (
  kind: 'number' | 'text',
  question: string,
  answer: string,
  ...aliases: string[]
): Question => ({
  id: '1',
  kind,
  question,
  choices: [],
  answer,
  aliases,
});

export const METALS = choice(['copper', 'tin', 'iron', 'silver'], 'Which metal is in steel?');
export const EGGS = open('number', 'Ida has 5 boxes of 12 eggs and breaks 4. How many are whole?', '56');
export const CAPITAL = open('text', 'What is the capital of Australia?', 'Canberra');
export const SEEDED = { seed: 1, numRuns: 200 };

export const judge = (question: Question, reply: string) => isCorrect(question, readAnswer(question, reply));
