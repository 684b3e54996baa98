import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseNumber } from '../../../src/grading/answers/numerals.ts';
import { readAnswer } from '../../../src/grading/answers/read.ts';
import { fixture, judge, open, SEEDED } from './questions.ts';

const CASES: { key: string; right: string[]; wrong: string[] }[] = fixture('maths');

describe.each(CASES)('against the key $key', ({ key, right, wrong }) => {
  const grades = (reply: string) =>
    Promise.all((['number', 'text'] as const).map((kind) => judge(open(kind, 'What is it?', key), reply)));
  test.each([key, ...right])('%j is right', async (reply) =>
    expect(await grades(reply)).toEqual([true, true]),
  );
  test.each(wrong)('%j is wrong', async (reply) => expect(await grades(reply)).toEqual([false, false]));
});

test('a percentage is a share where the question asks for one', async () => {
  expect(await judge(open('number', 'What is the probability of heads?', '0.5'), 'It is 50%.')).toBe(true);
  expect(await judge(open('number', 'What is the probability, in per cent?', '50'), 'It is 50%.')).toBe(true);
});

test('an expression is read whole', () => {
  expect(readAnswer(open('number', 'How long?', '2'), 'So it is $2\\sqrt{3}$ cm.')).toBe('2\\sqrt{3}');
});

test.each(['B12', 'H2O', 'R2-D2', '4 July', '1990s', '007', 'x-ray', '3 Musketeers', '4:30', '2024-01-05'])(
  'the key %j is a name, and no formula',
  async (key) => {
    const question = open('text', 'What is it called?', key);
    expect(readAnswer(question, `The answer is ${key}, I think.`)).toBe(`${key}, I think`);
    expect(await judge(question, `It is ${key}.`)).toBe(true);
  },
);

test.each(['2,5', '2\\sqrt{3}', '2^3', '(1, 2)', 'two'])('%j is no plain number', (text) =>
  expect(parseNumber(text)).toBeUndefined(),
);

// Without the bounds, these run into the time limit for hangs, or out of memory.
test.each([
  '9^{9^{9^9}}',
  '100000!',
  '((9!)!)!',
  '(x+1)^{9999}',
  '2 \\times 10^{999999999}',
  '1e999999999',
  '\\binom{10^9}{10^8}',
  '\\sin(10^{9999})',
  '\\sqrt[0.0000001]{9}',
  '\\exp(\\exp(\\exp(99)))',
  '\\sum_{n=1}^{10^{12}} n',
  `${'('.repeat(140)}3${')'.repeat(140)}`,
  `${'x+'.repeat(5000)}1`,
])('a huge answer is wrong: %#', async (formula) => {
  for (const key of ['2', '2x', 'y = 2x', '(1, 2)'])
    expect(await judge(open('text', 'What is it?', key), `\\boxed{${formula}}`)).toBe(false);
});

test('a huge key equals itself', async () => {
  expect(await judge(open('text', 'What is it?', '2^{2024}'), 'The answer is 2^2024.')).toBe(true);
});

test('any jumble of signs gets a grade, and the same one again', async () => {
  const signs = String.raw`1 2 0 x e i . , + - / ^ ! _ = < | ( ) [ ] { } \frac \sqrt \pi \sin \log \infty \pm \binom`;
  const jumble = fc
    .array(fc.constantFrom(...signs.split(' ')), { minLength: 1, maxLength: 9 })
    .map((parts) => parts.join(' '));
  await fc.assert(
    fc.asyncProperty(jumble, fc.oneof(jumble, fc.constantFrom('2', '2x', 'y = x')), async (reply, key) => {
      const grade = () => judge(open('number', 'What is it?', key), `\\boxed{${reply}}`);
      expect(await grade()).toBe(await grade());
    }),
    SEEDED,
  );
});
