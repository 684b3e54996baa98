import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { choiceLetter, type Question } from '../../src/core/question.ts';
import { isCorrect, readAnswer } from '../../src/tasks/answers/read.ts';
import { BUILT_IN_QUESTIONS } from '../../src/tasks/built-in.ts';

const fixture = (name: string) =>
  readFileSync(new URL(`../fixtures/answers/${name}.jsonl`, import.meta.url), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

const choice = (choices: string[], question = 'Which is it?'): Question => ({
  id: '1',
  kind: 'choice',
  question,
  choices,
  answer: 0,
});
const open = (kind: 'number' | 'text', question: string, answer: string, ...aliases: string[]): Question => ({
  id: '1',
  kind,
  question,
  choices: [],
  answer,
  aliases,
});

const METALS = choice(['copper', 'tin', 'iron', 'silver'], 'Which metal is in steel?');
const EGGS = open('number', 'Ida has 5 boxes of 12 eggs and breaks 4. How many are whole?', '56');
const CAPITAL = open('text', 'What is the capital of Australia?', 'Canberra');
const SEEDED = { seed: 1, numRuns: 200 };

describe('letters', () => {
  test.each(fixture('choices'))('$kind', ({ question, choices, response, expected }) => {
    expect(readAnswer(choice(choices, question), response)).toBe(expected);
  });

  test.each([
    'C',
    'c',
    'C.',
    'C)',
    '(c)',
    '[C]',
    '**C**',
    '**C.** iron',
    'C. Iron',
    'C: iron',
    'C - iron',
    'Ｃ',
    'Option C',
    '"C"',
    'C) iron, since steel is mostly that and not tin.',
    'C\n\nExplanation: copper and tin make bronze, so (A) and (B) fail.',
    '(C) iron\n\n(A) is used in wires, and (B) in cans.',
    '[answer] c [/answer]',
    '[ANSWER]: (C)',
    '[ANSWER]\nC\n[/ANSWER]',
    '[ANSWER] iron [/ANSWER]',
    '<answer>C</answer>',
    '[ANSWER] (C',
    '[ANSWER] (C) [/ANSWER] [ANSWER] (',
    '{"answer": "C"}',
    '**Answer:** C',
    '**Answer**: (C)',
    '### Final Answer\nC',
    'Answer:\n\n**(C) iron**',
    'ANSWER: c',
    'Answer - C',
    'The answer is: *C*',
    'The answer is __C__.',
    'The answer is `C`',
    '\\(\\boxed{\\text{C}}\\)',
    '$\\boxed{\\textbf{(C)}\\ \\text{iron}}$',
    '\\[ \\boxed{(C)} \\]',
    '\\boxed{\\mathrm{C}}',
    'the answer is c because steel rusts',
    'The correct option is c).',
    'The answer to this question is most likely C.',
    'The answer would be option C',
    'I would go with C.',
    "I'd say C",
    'The previous answer, (C), is correct.',
    'The original answer is (C), and it holds.',
    "I'll choose (C) over (A).",
    'C is the correct answer.',
    'Option C is correct.',
    'Thus, (C) is the best choice.',
    'The metal in steel is (C) iron.',
    'The answer is A. Wait, no. It is C.',
    'The answer is (A). Actually, (C).',
    "The answer is (A). Hmm, that's wrong. It should be (C).",
    'The answer is A. On second thought, the answer is C.',
    '(A) copper. Wait, steel rusts, so it must be iron.',
    'Answer: B\nCorrection: C',
    '[ANSWER] (A) [/ANSWER] On reflection, I change my answer to (C).',
    'The answer is (A). Wait, (A) is wrong; (C) is right.',
    'At first I thought the answer was (A), but it is (C).',
    'My previous answer (A) was wrong. The correct answer is (C).',
    'The original answer is incorrect, and the correct answer is (C).',
    'The answer is (C). Wait, is the answer (A)? No.',
    'The answer is (C). Hmm, maybe it is (B). No, I was right.',
    'The answer is (C). Wait, what about (D)? That is too soft. I will stick with (C).',
    'The answer is C. Wait, (B) might work too, but it melts. I keep my answer.',
    'The answer is (C). If the answer were (A), steel would be red.',
    'The answer is (C). Some might think the answer is (A).',
    'The answer is (C). Wait, let me check (A): it is red. And (B) is soft. Yes.',
    'A metal that rusts is needed, so C.',
    'Answer: A magnet sticks to steel, so it is (C).',
    'The answer is a metal that rusts: (C).',
    'The answer is C. It is not found in vitamin D or in plan B.',
    'The answer is C, as hepatitis B has nothing to do with it.',
    'Iron',
    'It is iron.',
    'Steel is mostly made of iron.',
    'The answer is iron, not tin.',
    'Iron, because copper is too soft.',
    'Not copper but iron.',
    'The answer is C. A is wrong. B is wrong. D is incorrect.',
    'Answer: C\nA) copper is red\nB) tin is soft\nD) silver is dear',
    'The answer is (C), not (A) or (B).',
    'The answer is (C), (A) being too soft.',
    "It isn't (A) or (B), and it can't be (D). That leaves (C).",
    'The answer cannot be A; it must be C.',
    'The answer is not A but C.',
    'Neither (A) nor (B) fits. (C) does.',
    '(A) is wrong. (B) is wrong. (C) is correct. (D) is wrong.',
    'A. copper\nB. tin\nC. iron\nD. silver\nAnswer: C',
    'A. copper\nB. tin\nC. iron\nD. silver\n\nC',
    '(A) copper (B) tin (C) iron (D) silver. I pick C.',
    '(A) copper: no.\n(B) tin: no.\n(C) iron: correct.\n(D) silver: no.',
    'The answer is (C).\n\nOptions:\n(A) copper\n(B) tin\n(C) iron\n(D) silver',
    'Answer: Definitely C',
    'Answer: Based on the rust, (C).',
    'The answer is (C). The answer is (C). The answer is (C). The answer is',
    'Use the form [ANSWER] (X) [/ANSWER]. [ANSWER] (C) [/ANSWER]',
    '<think>The answer is A, or so it seems.</think>\nIron.',
    'Could it be (C)? Yes, it is (C).',
    'If we look at what rusts, the answer is (C).',
    'The answer is (C). Is there anything else I can help with?',
    'Written in the required format: [ANSWER] (C) [/ANSWER]',
    "I'm not sure, but I think it's C.",
    '[THOUGHT] The answer is (A). [CRITIQUE] Too soft. [ANSWER] Steel is made from iron.',
  ])('chooses C in %j', (reply) => expect(readAnswer(METALS, reply)).toBe(2));

  test.each([
    '',
    'A metal is a shiny thing.',
    'The answer is (E).',
    'The answer is',
    '[ANSWER] [/ANSWER]',
    '[ANSWER] (letter) [/ANSWER]',
    'Answer: Cannot be determined.',
    'Answer: A hard question.',
    'The answer is (A) or (B).',
    'It could be either copper or iron.',
    'The answer is not (A).',
    'The answer is (A). Wait, (A) is wrong, so',
    'Is the answer (B)?',
    'Reply with A, B, C or D.',
    'Answer with one of (A), (B), (C), (D).',
    'Answer: A/B/C/D',
    'Put it in tags, for example [ANSWER] (A) [/ANSWER].',
    'Write your answer like this: [ANSWER] (A) [/ANSWER]',
    'A. copper\nB. tin\nC. iron\nD. silver',
    'Answer:\n(A) copper\n(B) tin\n(C) ir',
    'The options are:\n(A) copper',
    'The choices are copper, tin, iron and silver. We',
    "Let's consider option (A). Copper is",
    '(A) copper is a red metal.\n(B) tin is a soft one.\nNext we',
    "I don't know whether iron is in it.",
    'None of the above.',
    'Vitamin C is good for you.',
  ])('chooses nothing in %j', (reply) => expect(readAnswer(METALS, reply)).toBeNull());

  test.each([
    [['vitamin D', 'vitamin C', 'vitamin A', 'vitamin B'], 'The answer is vitamin C.', 1],
    [['T cells', 'platelets', 'B cells'], 'The answer is B cells.', 2],
    [['a', 'b', 'E. coli', 'd', 'e'], 'The answer is E. coli', 2],
    [['A rock', 'A fish', 'A tree'], 'The answer is A fish.', 1],
    [['3', '-3', '30', '0.3'], 'The answer is -3.', 1],
    [['3', '-3', '30', '0.3'], 'It comes to 0.3', 3],
    [['10 °C', '20 °C', '30 °C'], 'It is 20 °C.', 1],
    [['red', 'blue', 'red and blue'], 'Red and blue.', 2],
    [['red', 'blue', 'Both A and B'], 'The answer is (C) Both A and B.', 2],
    [['rr', 'Rr', 'RR'], 'The answer is Rr.', 1],
    [['4%', '10%'], '(B) 10%', 1],
    [['Is it wet?', 'Is it warm?'], '(B) Is it warm?', 1],
    [['ask', 'answer'], 'The answer is A.', 0],
    [['ice', 'steam'], '(B) hot water vapour', 1],
    [['ice', 'steam'], 'A nice slice.', null],
    [['yes', 'no'], 'No, it does not.', 1],
    [[...'klmnopqrst'].map((text) => text.repeat(3)), 'I think the answer is I.', 8],
  ])('tells %j apart in %j', (choices, reply, expected) =>
    expect(readAnswer(choice(choices), reply)).toBe(expected),
  );

  test('where the false statement is wanted, calling one true does not choose it', () => {
    const question = choice(['ice is hot', 'snow is white', 'rain is wet'], 'Which is NOT true?');
    expect(readAnswer(question, 'The answer is (A). Statement (A) is false, while (B) is correct.')).toBe(0);
  });

  test('the right text counts under either of its letters', async () => {
    expect(
      await Promise.all([0, 1, 2, null].map((answer) => isCorrect(choice(['bank', 'shop', 'bank']), answer))),
    ).toEqual([true, false, true, false]);
    expect(await isCorrect({ ...METALS, answer: null }, 2)).toBeNull();
  });

  test('the last of any run of announcements wins', () => {
    const forms = ['The answer is (%).', '[ANSWER] (%) [/ANSWER]', 'Final answer: **%**\n', '$\\boxed{%}$.'];
    const announcement = fc.tuple(fc.constantFrom(...forms), fc.nat(3));
    const filler = fc.constantFrom(
      ' ',
      '\n',
      ' Wait, let me think. ',
      ' A magnet sticks to it. ',
      ' Could it be (D)? ',
    );
    fc.assert(
      fc.property(fc.array(fc.tuple(announcement, filler), { minLength: 1 }), (parts) => {
        const reply = parts
          .map(([[form, index], gap]) => form.replace('%', choiceLetter(index)) + gap)
          .join('');
        expect(readAnswer(METALS, reply)).toBe(parts.at(-1)![0][1]);
      }),
      SEEDED,
    );
  });
});

describe('numbers', () => {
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
});

describe('short answers', () => {
  const judge = (question: Question, reply: string) => isCorrect(question, readAnswer(question, reply));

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
    '%j is no answer, so that a read-out follows',
    (reply) => expect(readAnswer(TADPOLE, reply)).toBeNull(),
  );

  test('an alias is right too', async () => {
    expect(await judge(open('text', 'Which city never sleeps?', 'New York City', 'NYC'), 'It is NYC.')).toBe(
      true,
    );
  });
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
test.each([' ', '\n', '1', '1,', '(A) ', 'answer is ', '\\boxed{', '*', 'wait, ', '\r', 'one '])(
  'reads past a long run of %j',
  (unit) => {
    const noise = unit.repeat(100_000 / unit.length);
    expect(readAnswer(METALS, `${noise}.\nThe answer is (C).`)).toBe(2);
    expect(readAnswer(EGGS, `${noise}.\nThe answer is 56.`)).toBe('56');
    expect(readAnswer(CAPITAL, `${noise}.\nThe answer is Canberra.`)).toBe('Canberra');
  },
);
