import { expect, test } from 'vitest';
import { typedQuestion } from '../../src/lab/node-questions.ts';
import { shown } from '../../src/state/document/store.ts';
import { editChoices, setAnswerKey, typeQuestion } from '../../src/state/question.ts';

test.each([
  ['1,200', 'number'],
  ['-3.5', 'number'],
  ['Paris', 'text'],
])('the page and the companion take the answer %s as %s', (answer, kind) => {
  setAnswerKey([], answer);
  expect([shown().question.kind, typedQuestion('Well?', [], answer).kind]).toEqual([kind, kind]);
});

function askPlanets() {
  typeQuestion('');
  typeQuestion('Which planet is nearest the Sun?');
  setAnswerKey(['Venus', 'Mercury', 'Mars'], 1);
}

test.each([
  ['an option before it is deleted', ['Mercury', 'Mars'], 'Mercury'],
  ['the options are reordered', ['Mars', 'Venus', 'Mercury'], 'Mercury'],
  ['its wording is edited', ['Venus', 'Mercury!', 'Mars'], 'Mercury!'],
  ['its option is deleted', ['Venus', 'Mars'], undefined],
  ['other options are pasted', ['Red', 'Green', 'Blue'], undefined],
])('the key is never on another option when %s', (_, choices, key) => {
  askPlanets();
  editChoices(choices);
  expect(choices[shown().question.answer]).toBe(key);
});

test.each([
  ['Which planet is nearest to the Sun?', 1],
  ['Why is the sky blue?', null],
  ['W', null],
])('after typing %j the key is %j', (text, answer) => {
  askPlanets();
  typeQuestion(text);
  expect(shown().question).toMatchObject({ question: text, answer });
});

test('a question that is retyped key by key loses its key, and other words in it keep only the options', () => {
  typeQuestion('');
  typeQuestion('What is the capital of Peru?');
  setAnswerKey([], 'Lima');
  for (let length = 27; length >= 4; length--) typeQuestion('What is the capital of Peru?'.slice(0, length));
  expect(shown().question).toMatchObject({ question: 'What', answer: null, kind: 'free' });

  askPlanets();
  typeQuestion('Which planet is farthest from the Sun?');
  expect(shown().question).toMatchObject({ choices: ['Venus', 'Mercury', 'Mars'], answer: null });
});
