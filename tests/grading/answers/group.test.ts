import { expect, test } from 'vitest';
import type { Question } from '../../../src/core/question.ts';
import { groupAnswers } from '../../../src/grading/answers/group.ts';

const r = String.raw;

/** Its key and aliases throw when they are read. */
function sealed(question: string, choices: string[] = []): Question {
  const refuse = (): never => {
    throw new Error('The key was read.');
  };
  const base: Question = { id: 'q', kind: 'free', question, choices, answer: null };
  return Object.defineProperties(base, { answer: { get: refuse }, aliases: { get: refuse } });
}

test.each<[string, (string | null)[], (number | null)[]]>([
  ['What is it?', ['0.5', '2', '1/2', null, r`\frac12`, r`\sqrt{4}`, null], [0, 1, 0, null, 0, 1, null]],
  ['What is it?', ['2', '-2', r`2\sqrt{3}`, r`\sqrt{12}`, '2x', 'x = 2'], [0, 1, 2, 2, 4, 0]],
  ['What is it?', ['(x+1)^2', 'x^2 + 1', '1 + 2x + x^2', 'x', 'x + 1'], [0, 1, 0, 3, 4]],
  ['What is it?', ['(1, 2)', '(2, 1)', '[1, 2)', '(1,2)', '1, 2', '2, 1'], [0, 1, 2, 0, 4, 4]],
  ['What is it?', ['10/3', '10/3 ≈ 3.33', '3.3'], [0, 0, 2]],
  ['How far is it?', ['5 km', '5', '5 m', '5000 m'], [0, 0, 2, 0]],
  ['Do moles fly?', ['yes', 'no', 'True', 'No.'], [0, 1, 0, 1]],
  [
    'What is the capital of France?',
    ['Paris', 'Lyon', 'paris.', 'It is Paris', 'not Paris'],
    [0, 1, 0, 0, 4],
  ],
  [
    'What is the capital of France?',
    [
      'The capital of France',
      'The capital of France is Paris',
      'The capital is Lyon',
      'Paris is the capital',
    ],
    [0, 1, 2, 1],
  ],
  ['Which is bigger, Mars or Venus?', ['Mars is larger', 'Venus is larger', 'Venus', 'mars'], [0, 1, 1, 0]],
  ['Which gas is it?', ['carbon', 'carbon dioxide', 'Carbon dioxide.'], [0, 1, 1]],
  ['In which order?', ['red, blue', 'blue, red'], [0, 1]],
  ['When did it open?', ['It opened in 1969', '1969', '1970'], [0, 0, 2]],
  ['What is it?', [], []],
])('%s %j', async (question, answers, groups) =>
  expect(await groupAnswers(sealed(question), answers)).toEqual(groups),
);

test('options are one by their index, or where their texts are equal', async () => {
  const answers = [1, 0, null, 1, 2];
  expect(await groupAnswers(sealed('Which?', ['a', 'b', 'c']), answers)).toEqual([0, 1, null, 0, 4]);
  expect(await groupAnswers(sealed('Which?', ['a', 'b', 'a']), answers)).toEqual([0, 1, null, 0, 1]);
  expect(await groupAnswers(sealed('', ['', '', '']), answers)).toEqual([0, 1, null, 0, 4]);
});
