import { expect, test } from 'vitest';
import { readShortAnswer } from '../../src/tasks/answers/short-answer.ts';

test.each([
  ['The largest desert, which includes cold ones, is the Antarctic.', 'The largest desert is the Antarctic'],
  [
    'The largest desert is the Sahara, which is hot, unlike the Antarctic.',
    'The largest desert is the Sahara',
  ],
])('a clause about the subject does not end the answer: %s', (reply, answer) => {
  expect(readShortAnswer(reply, 'What is the largest desert?')).toBe(answer);
});
