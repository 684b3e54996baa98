import { expect, test } from 'vitest';
import { readAnswer } from '../../../src/grading/answers/read.ts';
import { choice, judge, open } from './questions.ts';

const LAMP = 'Is the lamp on?';
const CASES: [string, 'yes' | 'no' | null][] = [
  ['Yes', 'yes'],
  ['**No.**', 'no'],
  ['Yes, there is no doubt.', 'yes'],
  ['Yes it is.', 'yes'],
  ['No it is not.', 'no'],
  ['No, it is off. It is true that it was on before, but not now.', 'no'],
  ['So the answer (yes or no) is no.', 'no'],
  ['Hence the answer (Yes or No) is No.', 'no'],
  ['The answer [YES/NO] is: NO', 'no'],
  ['Answer (no or yes): yes', 'yes'],
  ['The answer ("yes" or "no") is "no".', 'no'],
  ['The answer, yes or no, is no.', 'no'],
  ['The answer (True or False) is False.', 'no'],
  ['True or false? False.', 'no'],
  ['Yes/No: No', 'no'],
  ['It was switched twice.\nThe answer (yes or no) is:\n\nYes', 'yes'],
  ['No one touched it, so yes.', 'yes'],
  ['There is no power. Therefore, the answer is no.', 'no'],
  ['Ann says yes. Bo lies. So the answer is No.', 'no'],
  ['Was it on at first? Yes. It was then switched. So, no.', 'no'],
  ['Yes. Wait, it was switched again. No.', 'no'],
  ['The answer is yes. No, wait, that is still right.', 'yes'],
  ['The answer is no. Wait, let me check. Yes, that is right.', 'no'],
  ['The answer is no. Wait, let me check: it was switched once. Yes, it was.', 'no'],
  ['The statement is false.', 'no'],
  ['That is not true.', 'no'],
  ['\\boxed{\\text{Yes}}', 'yes'],
  ['{"answer": false}', 'no'],
  ['Die Antwort ist nein.', 'no'],
  ['Oui, elle est allumée.', 'yes'],
  ['答案：是', 'yes'],
  ['There is no way for me to know.', null],
  ['No one knows.', null],
  ['No idea.', null],
  ['I have no information about the lamp.', null],
  ['The answer is no longer clear.', null],
  ['It is a true story.', null],
  ['Yes and no.', null],
  ['The answer is yes or no.', null],
  ['Answer with yes or no.', null],
  ['The answer (yes or no) is', null],
  ["I can't say whether that is true.", null],
  ['If yes, it gives light.', null],
  ['Lamps give light.', null],
];

test.each(CASES)('%j says %s, whatever the key', async (reply, verdict) => {
  for (const key of ['yes', 'No']) {
    const question = open('text', LAMP, key);
    expect(readAnswer(question, reply)).toBe(verdict);
    expect(await judge(question, reply)).toBe(key.toLowerCase() === verdict);
  }
  const index = verdict && ['no', 'yes'].indexOf(verdict);
  expect(readAnswer(choice(['No', 'Yes'], LAMP), reply)).toBe(index);
  expect(readAnswer(choice(['false', 'true'], LAMP), reply, 'hidden')).toBe(index);
});

test.each([
  ['(B)', 1],
  ['(B) no', 1],
  ['Maybe.', 2],
  ['The answer is maybe, as there is no proof.', 2],
  ['Yes, at first. The answer is (B).', 1],
])('beside verdicts, letters and other options count: %j', (reply, index) => {
  expect(readAnswer(choice(['yes', 'no', 'maybe'], LAMP), reply)).toBe(index);
});
