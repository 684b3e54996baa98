import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isCorrect, readAnswer } from '../../../src/grading/answers/read.ts';
import { EGGS, fixture, open, SEEDED } from './questions.ts';

test.each(fixture('numbers'))('$kind', async ({ question, answer, response, correct }) => {
  const asked = open('number', question, answer.split('#### ')[1]);
  expect(await isCorrect(asked, readAnswer(asked, response))).toBe(correct);
});

test.each([
  '56',
  '56.',
  '**56**',
  '56.00',
  'Fifty-six eggs.',
  '[ANSWER] 56 [/ANSWER]',
  '[ANSWER] 5 * 12 - 4 = 56',
  '#### 56',
  '\\boxed{56 \\text{ eggs}}',
  '\\(\\boxed{\\$56}\\)',
  '**Final answer:**\n56 eggs',
  'She has 56 eggs left in her 5 boxes.',
  '56 of the 60 eggs are whole.',
  'There are **56** whole eggs out of 60.',
  '5*12=60\n60-4=56',
  '60 - 4 = <<60-4=56>>56 eggs',
  'The area is 56 cm².',
  'It is 56 m^{2}.',
  'It is 56 m2.',
  'The speed is 56 km/h.',
  'It costs €56.',
  'That is 56%.',
  '1. She has 60 eggs.\n2. Then 56 are whole.\n3. That is all.',
  'Step 1: 60 eggs.\nStep 2: 56 are left.\nStep 3: done',
  'The answer is 60 - 4 = 56.',
  'Final answer: after breaking 4, she has 56 eggs.',
  'The answer is 56, not 60.',
  'The answer is not 60. It is 56.',
  'She has 56 eggs, because 4 of the 60 broke.',
  'She has 56 eggs (60 - 4).',
  'The answer is 56. To verify, 56 + 4 = 60.',
  'She has 56 eggs.\nCheck:\n56 + 4 = 60',
  "So 56 are whole. Let's double-check. 56 + 4 = 60. 60 / 12 = 5. Correct.",
  'The answer is 56. Wait, let me check: 56 + 4 = 60. Yes.',
  'The answer is 56. That is 4 boxes and 8 eggs.',
  'The answer is 60. Wait, 4 broke. 60 - 4 = 56.',
  'The answer is 60. Actually, it is 56.',
  '\\boxed{60}\nHmm, I missed something. So she has 56 eggs.',
  'The answer is 60. Wait, let me check: 4 broke, so 60 - 4 = 56. So she has 56 eggs.',
  'The answer is 56. Wait, could it be 64? No, 60 + 4 = 64 would add them. My first answer stands.',
  'The answer is 56. If 6 broke, the answer would be 54.',
  'If she breaks 4 of 60, she has 56 left.',
  '#### 1. Count them\n5 * 12 = 60\n#### 2. Subtract\n60 - 4 = 56',
  'The answer is 56. The answer is 56. The answer is',
  'She has 56 eggs. I hope that one helps!',
  'She picks 60 eggs. Then 4 break, so 56 are whole.',
  'She has 60. Let me check: 5 * 12 = 60. Now take 4 away: 60 - 4 = 56.',
  'She has 56 eggs. That is all from the 5 boxes.',
  'If she had 60 and broke 4, she would have 60 - 4 = 56.',
  'She initially had 60 and now has 56.',
  'Hello! 5 x 12 = 60, and 60 - 4 = 56',
])('gives 56 in %j', (reply) => expect(readAnswer(EGGS, reply)).toBe('56'));

test.each([
  ['The answer is -$1,200.50.', '-1200.5'],
  ['The answer is −7', '-7'],
  ['It is negative 7.', '-7'],
  ['It is minus 7 degrees.', '-7'],
  ['3 - 10 = -7', '-7'],
  ['Total:\n- 7 eggs', '7'],
  ['The answer is - 7 eggs', '7'],
  ['\\boxed{15{,}000}', '15000'],
  ['\\boxed{15,\\!000}', '15000'],
  ['It is 15 000 pages.', '15000'],
  ['It is 1.5 million.', '1500000'],
  ['Two hundred and six.', '206'],
  ['The answer is 1.5e3', '1500'],
  ['\\boxed{\\frac{3}{4}}', '0.75'],
  ['The answer is 1 1/2.', '1.5'],
  ['The answer is .5', '0.5'],
  ['None are left, so zero.', '0'],
  ['The answer is 5.', '5'],
  ['She has 4 left.', '4'],
  ['The answer is 56 or 60.', null],
  ['Write [ANSWER] number [/ANSWER].', null],
  ['I cannot work out 5 boxes of 12.', null],
  ['First 5 * 12 = 60. Then 60 - 4 =', null],
  ['No one knows.', null],
])('reads %j as %j', (reply, expected) => expect(readAnswer(EGGS, reply)).toBe(expected));

test('a number reads the same however it is written', () => {
  const forms = ['The answer is %.', '\\boxed{%}', '#### %', 'So she has % eggs.', '%'];
  fc.assert(
    fc.property(
      fc.integer({ min: -1e9, max: 1e9 }),
      fc.constantFrom(...forms),
      fc.boolean(),
      (cents, form, grouped) => {
        const spelled = grouped
          ? (cents / 100).toLocaleString('en', { minimumFractionDigits: 2 })
          : String(cents / 100);
        expect(readAnswer(EGGS, form.replace('%', spelled))).toBe(String(cents / 100));
      },
    ),
    SEEDED,
  );
});
