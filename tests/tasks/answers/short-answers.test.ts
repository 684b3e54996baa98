import { expect, test } from 'vitest';
import { readAnswer } from '../../../src/tasks/answers/read.ts';
import { CAPITAL, judge, open } from './questions.ts';

test.each([
  'Canberra',
  'canberra.',
  '**Canberra**',
  '[ANSWER] Canberra [/ANSWER]',
  'Answer:\nCanberra',
  'It is Canberra, not Sydney.',
  'Canberra, Australia',
  'The capital of Australia is Canberra. Sydney is its largest city.',
  'Sydney is well known. The capital of Australia is Canberra.',
  'Sure! Canberra.',
  'The answer is Sydney. Wait, no, it is Canberra.',
  'Sydney. Actually, Canberra.',
  'The answer is Canberra. Wait, could it be Sydney? No.',
  'Many people think of Sydney.\n\nSo the answer is: Canberra',
])('accepts %j', async (reply) => expect(await judge(CAPITAL, reply)).toBe(true));

test.each([
  '',
  'Sydney',
  'Sydney, not Canberra.',
  'Sydney or Canberra',
  'The capital of Australia is Sydney. Canberra is smaller.',
  'Sydney is larger than Canberra.',
  'The answer is Canberra. Wait, the answer is Sydney.',
  "I don't know if it is Canberra.",
  'Canberran',
])('refuses %j', async (reply) => expect(await judge(CAPITAL, reply)).toBe(false));

test.each([
  ['the Pacific', 'The Pacific Ocean.', true],
  ['São Paulo', 'sao paulo', true],
  ['USA', 'The U.S.A.', true],
  ['7 days', 'Seven days.', true],
  ['Shakespeare', 'William Shakespeare', true],
  ['John F. Kennedy', 'The answer is John F. Kennedy.', true],
  ['carbon', 'The answer is carbon dioxide.', false],
  ['Virginia', 'West Virginia', false],
  ['vitamin D', 'Vitamin C', false],
  ['C', 'C++', false],
  ['no', 'Yes, there is no doubt.', false],
  ['no', 'No, it is not.', true],
  ['true', 'That is not true.', false],
  ['東京', '東京', true],
  ['I', 'I.', true],
])('%j against %j is %j', async (key, reply, expected) => {
  expect(await judge(open('text', 'Which ocean or thing is meant?', key), reply)).toBe(expected);
});

const TADPOLE = open('text', 'What animal does a tadpole grow into?', 'a frog');

test.each([
  ["Wait, I see you're asking… A tadpole grows into a frog.", true],
  ["Wait, I see you're asking what animal a tadpole will grow into. I can help. It becomes a frog.", true],
  ["That's a great question! A tadpole grows into a frog.", true],
  ["I'm sorry for the confusion. A frog.", true],
  ["A tadpole grows into a fish. Wait, that's wrong. I apologize. A tadpole grows into a frog.", true],
  ['A tadpole grows into a frog. Wait, I made a mistake. A tadpole grows into a fish.', false],
  ['A fish. Wait, I was wrong. A frog.', true],
  ['A frog. Wait, let me check. Looks good.', true],
  ['A frog. Wait, I think I see the answer now.', true],
  ["You're asking if it is a frog. A tadpole grows into a fish.", false],
])('small talk is passed over: %j is %j', async (reply, expected) => {
  expect(await judge(TADPOLE, reply)).toBe(expected);
});

test.each(['Wait, I think I see the answer now.', "Wait, I see you're asking about tadpoles.", 'Wait,'])(
  '%j is no answer',
  (reply) => expect(readAnswer(TADPOLE, reply)).toBeNull(),
);

test('an alias is right too', async () => {
  expect(await judge(open('text', 'Which city never sleeps?', 'New York City', 'NYC'), 'It is NYC.')).toBe(
    true,
  );
});

test.each([
  ['The largest desert, which includes cold ones, is the Antarctic.', 'The largest desert is the Antarctic'],
  [
    'The largest desert is the Sahara, which is hot, unlike the Antarctic.',
    'The largest desert is the Sahara',
  ],
])('a clause about the subject does not end the answer: %s', (reply, answer) => {
  expect(readAnswer(open('text', 'What is the largest desert?', 'Antarctic'), reply)).toBe(answer);
});
