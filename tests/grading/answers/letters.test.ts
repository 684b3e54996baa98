import fc from 'fast-check';
import { expect, test } from 'vitest';
import { choiceLetter } from '../../../src/core/question.ts';
import { isCorrect, readAnswer, readReply } from '../../../src/grading/answers/read.ts';
import { choice, fixture, METALS, SEEDED } from './questions.ts';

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

test.each([
  'So the correct answer is (A) strawberry, (B) raspberry, and (D) blackberry.',
  '[ANSWER] (A) strawberry, (B) raspberry, (D) blackberry [/ANSWER]',
])('several options that are announced together choose none, whatever came before: %s', (ending) => {
  const choices = ['strawberry', 'raspberry', 'banana', 'blackberry'];
  const question = choice(choices, 'Which of these is a berry to a botanist?');
  const reply = `Bananas, on the other hand, are classified as berries by some botanists. ${ending}`;
  expect(readReply(question, reply, 'shown')).toEqual({ answer: null, offOptions: true });
});
