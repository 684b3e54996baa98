import { expect, test } from 'vitest';
import { typedQuestion } from '../../src/lab/node-questions.ts';
import { setAnswerKey, useQuestion } from '../../src/state/question.ts';

test.each([
  ['1,200', 'number'],
  ['-3.5', 'number'],
  ['Paris', 'text'],
])('the page and the companion take the answer %s as %s', (answer, kind) => {
  setAnswerKey([], answer);
  expect([useQuestion.getState().kind, typedQuestion('Well?', [], answer).kind]).toEqual([kind, kind]);
});
