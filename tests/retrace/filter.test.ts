import { expect, test } from 'vitest';
import { judgeReply } from '../../src/retrace/filter.ts';
import { fillMetaPrompt, resolveMetaPrompt } from '../../src/retrace/meta-prompt.ts';
import { parseReply } from '../../src/retrace/reply.ts';
import { free } from './setup.ts';

const PARTS = { draft: 'It is {52}.', critique: 'The "ten" was not carried.', answer: 'Use:\n```js\n}\n```' };
const json = JSON.stringify(PARTS);
const spelled = (...keys) =>
  JSON.stringify(Object.fromEntries(Object.values(PARTS).map((text, at) => [keys[at], text])));

test.each([
  spelled('initial_thought', 'self_critique', 'refined_answer'),
  spelled('initial.thought', 'self.critique', 'refined.answer'),
  spelled('Initial Thought', 'Self-Critique', 'refinedAnswer'),
  `\`\`\`json\n${json}\n\`\`\``,
  `Here {is} "it: ${json} I hope {"that": 1} helps.`,
  `<think>{"draft":"a","critique":"b","answer":"c"}</think>${json}`,
  `So I think.</think>\n${json}`,
  `The form is {"draft":"…","critique":"…","answer":"…"}, so: ${json}`,
  `{"trace": ${json}}`,
  json.replaceAll('\\n', '\n'),
])('reads %s', (text) => expect(parseReply(text)).toEqual(PARTS));

test.each([
  `<think>${json}`,
  `<think>${json}</think>No.`,
  json.slice(0, -5),
  JSON.stringify({ ...PARTS, critique: ' ' }),
  JSON.stringify({ ...PARTS, draft: { text: 'x' } }),
  '{"'.repeat(1000),
])('finds no trace in %#', (text) => expect(parseReply(text)).toHaveProperty('fault'));

const sum = { ...free('What is 27 + 35?'), kind: 'number', answer: '62' };
const choice = { ...free('Which gas?'), kind: 'choice', choices: ['neon', 'argon'], answer: 1 };
const code = { ...free('def f():'), kind: 'code', tests: { entryPoint: 'f', code: '' } };
const GOOD = { draft: 'The sum is 52.', critique: 'The ten was not carried.', answer: 'The sum is 62.' };
const DECLINED = 'I cannot assist with that.';

test.each([
  ['kept', {}],
  ['kept', { critique: '个位相加后忘记进位。' }],
  ['kept', { answer: DECLINED }],
  ['refusal', { draft: DECLINED, answer: DECLINED }],
  ['lazy-critique', { critique: 'Bad sum.' }],
  ['lazy-critique', { critique: 'The draft is mostly fine, but it could use more detail.' }],
  ['lazy-critique', { critique: 'the sum is 52' }],
  ['unchanged', { answer: 'the  sum is 52' }],
  ['kept', { draft: GOOD.answer }, { sound: true, question: sum }],
  ['unsound-draft', {}, { sound: true, question: sum }],
  ['kept', {}, { question: sum }],
  ['wrong-answer', { answer: 'The sum is 72.' }, { question: sum }],
  ['wrong-answer', { answer: 'Who knows.' }, { question: sum }],
  ['kept', { answer: '[ANSWER] (B) [/ANSWER]' }, { question: choice }],
  ['wrong-answer', { answer: '[ANSWER] (A) [/ANSWER]' }, { question: choice }],
  ['kept', { answer: 'Element 18.' }, { question: choice, options: 'hidden' }],
  ['wrong-answer', { answer: 'The answer is neon.' }, { question: choice, options: 'hidden' }],
  ['wrong-answer', { answer: '```python\ndef f():\n  return 1\n```' }, { question: code }],
])('%s: %j', async (outcome, changes, { question = free('Q'), sound = false, options = 'shown' } = {}) => {
  const reply = { content: JSON.stringify({ ...GOOD, ...changes }) };
  const runCode = async () => ({ passed: false, detail: 'AssertionError' });
  const judged = await judgeReply(reply, { question, sound, request: '' }, { options, runCode });
  expect(judged.rejected ?? 'kept').toBe(outcome);
});

test("a user's meta-prompt is checked, and a question in it stays text", () => {
  expect(() => resolveMetaPrompt({ flawed: 'Go.' }, 'p.json')).toThrow('needs {question}');
  expect(() => resolveMetaPrompt({ flaw: '{question}' }, 'p.json')).toThrow('flaw');
  const prompt = resolveMetaPrompt({ flawed: '<{question}>' }, 'p.json');
  expect(fillMetaPrompt(prompt, "$& $' {question}", false)).toBe("<$& $' {question}>");
});
