import { expect, test } from 'vitest';
import { readAnswer } from '../../../src/grading/answers/read.ts';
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

test.each([
  [true, 'Who is the author of Hamlet?', 'Shakespeare', 'William Shakespeare wrote Hamlet around 1600.'],
  [
    true,
    'What pigment makes leaves green?',
    'chlorophyll',
    'The green pigment chlorophyll gives leaves their colour.',
  ],
  [
    false,
    'What is the capital of Australia?',
    'Canberra',
    'The capital of Australia is Sydney, near Canberra.',
  ],
  [
    false,
    'What is the capital of Australia?',
    'Canberra',
    'The capital of Australia is Sydney, but Canberra is nice.',
  ],
  [false, 'What is the capital of Australia?', 'Canberra', 'Sydney; Canberra is smaller.'],
  [
    false,
    'What is the capital of Australia?',
    'Canberra',
    'Many people think it is Canberra, but it is Sydney.',
  ],
  [
    true,
    'What is the capital of Australia?',
    'Canberra',
    'Many people think it is Sydney, but the capital of Australia is Canberra.',
  ],
  [
    true,
    'What is the capital of Australia?',
    'Canberra',
    'Although Sydney is larger, the capital of Australia is Canberra.',
  ],
  [false, 'What is the capital of Australia?', 'Canberra', 'The capital of Australia is not Canberra.'],
  [true, 'What is the capital of Australia?', 'Canberra', 'Die Antwort ist Canberra.'],
  [true, 'What is the capital of Australia?', 'Canberra', '{"answer": "Canberra", "not": "Sydney"}'],
  [true, 'What do bees make?', 'honey', 'Bees make honey from nectar.'],
  [true, 'What do bees make?', 'honey', 'Bees produce honey using nectar.'],
  [false, 'Which is heavier, iron or wood?', 'iron', 'Wood is heavier than iron.'],
  [false, 'Which is heavier, iron or wood?', 'iron', 'Between iron and wood, wood is heavier.'],
  [true, 'How many legs has a spider?', '8', 'A spider has eight legs, two more than an insect.'],
  [true, 'How many legs has a spider?', '8', 'Spiders have 8 legs, 4 on each side.'],
  [true, 'How many legs has a spider?', '8', 'A spider has 8 legs. Insects have 6.'],
  [true, 'How many legs has a spider?', '8', 'A spider has eight legs. They are arranged in four pairs.'],
  [false, 'How many legs has a spider?', '8', 'A spider has 6 legs. It also has 8 eyes.'],
  [
    true,
    'How many days are in a leap year?',
    '366',
    'There are 366 days in a leap year. This happens every 4 years, when February has 29 days.',
  ],
  [true, 'In which year did the war end?', '1945', 'The war ended on May 8, 1945.'],
  [true, 'In which year did the war end?', '1945', 'The answer is 1945.'],
  [true, 'What is 12 times 3?', '36', '12 times 3 is 36. That is 3 more than 33.'],
  [true, 'What is half of 10?', '5', 'Half of 10 is 5.'],
  [
    true,
    'Tom has 3 hats and buys 4. How many hats has he?',
    '7',
    'Tom has 3 hats and buys 4 more, so a total of 3 + 4 = 7 hats.',
  ],
  [
    true,
    'Tom has 3 hats and buys 4. How many hats has he?',
    '7',
    'Tom has 3 hats at first. He buys 4 hats. \\[ 3 + 4 = 7 \\] Tom has **7 hats**.',
  ],
  [true, 'A pen costs $2. How much do 4 cost?', '8', 'Each costs $2, so 4 cost $2 x 4 = $8.'],
  [true, 'A pen costs $2. How much do 4 cost?', '8', 'Let x be the cost. x = 2*4. x = 8. The answer is: 8'],
  [true, 'A pen costs $2. How much do 4 cost?', '$8', 'They cost $8 in total.'],
  [true, 'Share 12 cakes among 4.', '3', 'Each gets \\(\\frac{12}{4} = 3\\) cakes.'],
  [
    true,
    'Share 12 cakes among 4.',
    '3',
    '\\[\n\\text{Each} = \\frac{12 \\text{ cakes}}{4 \\text{ people}} = 3 \\text{ cakes}\n\\]',
  ],
  [true, 'Share 12 cakes among 4.', '3', '\\boxed{\n3\n}'],
  [true, 'Share 12 cakes among 4.', '3', '**Answer:** **3** cakes (12/4).'],
  [
    true,
    'Share 12 cakes among 4.',
    '3',
    'Question: Share twelve cakes fairly between four people?\nAnswer: 3',
  ],
])(
  'only the answer is graded, and not what is said beside it: %s, %s, %s, %j',
  async (right, question, key, reply) => {
    expect(await judge(open('text', question, key), reply)).toBe(right);
  },
);

test.each([
  'The capital of the capital of '.repeat(8) + 'the capi',
  `I can provide the correct answer: ${'I can provide the correct answer, '.repeat(6)}`,
  `You can simply answer that ${'you can answer that '.repeat(10)}`,
])('a loop that says nothing gives no answer: %j', (reply) => expect(readAnswer(CAPITAL, reply)).toBeNull());

test.each(['Canberra '.repeat(20), 'The capital is Canberra, '.repeat(10)])(
  'a loop that names an answer gives it: %j',
  async (reply) => expect(await judge(CAPITAL, reply)).toBe(true),
);
