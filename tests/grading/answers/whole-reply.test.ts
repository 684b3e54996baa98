import { expect, test } from 'vitest';
import { parseNumber } from '../../../src/grading/answers/numerals.ts';
import { isCorrect, readAnswer } from '../../../src/grading/answers/read.ts';
import { BUILT_IN_QUESTIONS } from '../../../src/tasks/built-in.ts';
import { CAPITAL, choice, EGGS, fixture, judge, METALS, open } from './questions.ts';

test.each([
  ['<think>', '</think>'],
  ['<thinking>', '</thinking>'],
  ['<Thought>', '</Thought>'],
  ['<reasoning>', '</reasoning>'],
  ['<scratchpad>', '</scratchpad>'],
  ['<seed:think>', '</seed:think>'],
  ['[THINK]', '[/THINK]'],
  ['◁think▷', '◁/think▷'],
  ['<|begin_of_thought|>', '<|end_of_thought|><|begin_of_solution|>'],
  ['<|channel|>analysis<|message|>', '<|end|><|start|>assistant<|channel|>final<|message|>'],
])('only what follows %s is read', (start, end) => {
  const thought = 'The answer is 60.';
  expect(readAnswer(EGGS, `${start}${thought}${end}She has 56 left.`)).toBe('56');
  expect(readAnswer(EGGS, `${thought}${end}She has 56 left.`)).toBe('56');
  expect(readAnswer(EGGS, `${start}${thought}`)).toBeNull();
  expect(readAnswer(EGGS, `${start}${thought}${end}`)).toBeNull();
  expect(readAnswer(EGGS, `${start}${thought}${end}Let me explain.`)).toBeNull();
  expect(readAnswer(EGGS, `${start}${end}It is 56.${start}Or else`)).toBeNull();
});

test.each([
  'Corrected answer: 56 (original answer: 60)',
  'The answer is 56 (my previous answer was 60).',
  'She has 56 eggs (previously 60).',
  '56 [old answer: 60]',
  '56 (was 60)',
  'Revised answer: 56\nOriginal answer: 60',
  'Original answer: 60\nCorrected answer: 56',
  'The answer is 56.\n\nQ: Bo has 3 hats and buys 4. How many has he?\nA: The answer is 7.',
  'She has 56.\n\n**Question 2:** Ida has 7 boxes of 10 eggs and breaks 4. How many are whole?\nAnswer: 66',
  '#### 56\nProblem: A train goes 30 km in an hour.\nSolution: 30',
  'The answer is 56.\n\nA farmer owns 9 cows and sells 2. How many remain?\nThe answer is 7.',
  'The answer is 56.\nUser: and with 6 boxes?\nAssistant: The answer is 68.',
  'The answer is 56.<|im_end|>\n<|im_start|>user\nThe answer is 3.',
  'Sure.\nQuestion: Ida has 5 boxes of 12 eggs and breaks 4. How many are whole?\nAnswer: 56',
  'The answer is 60.\nWait, what about the broken ones on the floor?\nThe answer is 56.',
  '```json\n{"final_answer": "56", "steps": 5}\n```',
  '{"answer": 56, "confidence": 0.9}',
  '{"reasoning": "At first the answer is 60.", "answer": "56 eggs", "checked": 2}',
  '{"steps": [{"result": 60}, {"result": 56}], "finalAnswer": 56, "check": {"answer": 60}}',
  "{'answer': '56', 'boxes': 5}",
  '{"answer": 56, "why": "there are 60 and',
  'Die Antwort ist 56, denn 4 von 60 sind kaputt.',
  'La réponse est donc 56. Il y a 12 œufs.',
  'La respuesta es 56. Había 60.',
  'A resposta é 56. Eram 60.',
  'La risposta è 56. Erano 60.',
  'Ответ: 56. Было 60.',
  '答案是56。原来有60个。',
  '答えは56です。60個ありました。',
  '정답은 56입니다. 60개',
])('the answer to this question is 56 in %j', (reply) => expect(readAnswer(EGGS, reply)).toBe('56'));

test.each([
  '答案：C',
  '所以正确答案是C。A不对。',
  '故选C',
  '正解は(C)です。',
  '정답: C',
  'Die richtige Antwort ist C.',
  'La bonne réponse est C.',
  'Respuesta: C',
  'Правильный ответ — C',
  'Final answer: C (previous answer: (A))',
  '{"choice": "C", "rejected": "A"}',
  'Answer: C\n\nQuestion: Which gas do we breathe?\n(A) neon\n(B) oxygen\nAnswer: B',
])('the answer to this question is C in %j', (reply) => expect(readAnswer(METALS, reply)).toBe(2));

test.each(['答案不是A', 'Die Antwort ist nicht A.', '{"answer": null}'])('%j chooses nothing', (reply) =>
  expect(readAnswer(METALS, reply)).toBeNull(),
);

test('an option is found in a text without spaces', () => {
  expect(readAnswer(choice(['铜', '锡', '铁'], '钢里有什么?'), '答案是铁。', 'hidden')).toBe(2);
});

test('a language with decimal commas groups digits with points', () => {
  const question = open('number', 'Wie viel?', '1');
  expect(readAnswer(question, 'Die Antwort ist 1.234,5.')).toBe('1234.5');
  expect(readAnswer(question, 'La respuesta es 2,125')).toBe('2.125');
  expect(readAnswer(question, 'Antwort: 12.000 Euro')).toBe('12000');
});

test('every built-in question accepts its own key, and its worked solution', async () => {
  for (const question of BUILT_IN_QUESTIONS) {
    const key = typeof question.answer === 'number' ? question.choices[question.answer] : question.answer;
    for (const reply of [`The answer is ${key}.`, question.solution ?? key!]) {
      expect(await isCorrect(question, readAnswer(question, reply)), reply).toBe(true);
    }
  }
});

// Anything quadratic would take hours on these, and so run into the time limit for hangs.
test.each([
  ' ',
  '\n',
  '1',
  '1,',
  '(A) ',
  'answer is ',
  '\\boxed{',
  '*',
  'wait, ',
  '\r',
  'one ',
  'x+',
  '(',
  '- tin\n',
])('reads past a long run of %j', (unit) => {
  const noise = unit.repeat(100_000 / unit.length);
  expect(readAnswer(METALS, `${noise}.\nThe answer is (C).`)).toBe(2);
  expect(readAnswer(EGGS, `${noise}.\nThe answer is 56.`)).toBe('56');
  expect(readAnswer(CAPITAL, `${noise}.\nThe answer is Canberra.`)).toBe('Canberra');
  expect(readAnswer(open('text', 'Is it on?', 'no'), `${noise}.\nThe answer is yes.`)).toBe('yes');
  expect(readAnswer(open('text', 'What is it?', '2x'), `${noise}.\nThe answer is 3x.`)).toBe('3x');
});

test.each(fixture('replies'))(
  '$kind: $response',
  async ({ question, choices, answer, response, correct }) => {
    const asked = choices
      ? { ...choice(choices, question), answer: 'ABC'.indexOf(answer) }
      : open(parseNumber(answer) === undefined ? 'text' : 'number', question, answer);
    expect(await judge(asked, response)).toBe(correct);
  },
);

test('the marker with which a tuned model opens a plain reply is no part of its answer', () => {
  const question = choice(['tin', 'zinc'], 'Which metal coats a bucket?');
  for (const reply of ['zinc', 'Zinc. It resists rust.', 'Zinc is the metal that coats a bucket.'])
    expect(readAnswer(question, `[THOUGHT]${reply}`, 'listed')).toBe(1);
  expect(readAnswer(CAPITAL, `[THOUGHT]${CAPITAL.answer}`)).toBe(CAPITAL.answer);
});
