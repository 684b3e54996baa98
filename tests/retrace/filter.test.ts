import { expect, test } from 'vitest';
import { filterReply, parseReply } from '../../src/retrace/filter.ts';
import { fillMetaPrompt, resolveMetaPrompt } from '../../src/retrace/teacher.ts';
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

const answerIn = (written) => parseReply(`{"draft":"a","critique":"b","answer":"${written}"}`).answer;
const { raw } = String;

test.each([
  raw`$3 \times 4 = \boxed{12}$`,
  raw`\(\left(\frac{1}{2}\right) \neq \beta\), \[\sqrt{2}\,\%\]`,
  raw`\underline{x} \uparrow \text{ cm} \textbf{yes} \theta \rho \forall \nabla f \notin A`,
  raw`$x\ne0$, $\nu=2$, $\neg p$, $a\nmid b$, $A^\top$, $\tau$, $x\to\infty$, \(y\ni x\)`,
  raw`so x \ne 0, a\neq b, f: A \to B and \tan x = 2\tan(y)`,
  raw`$$\nu = \frac{c}{\lambda}$$`,
  raw`\begin{pmatrix} 1 & 0 \\ 0 & 1 \end{pmatrix}`,
  raw`Match \bcat\b or \d+ in C:\Users`,
])('keeps %s, written with single or with doubled backslashes', (text) => {
  expect(answerIn(text)).toBe(text);
  expect(answerIn(JSON.stringify(text).slice(1, -1))).toBe(text);
});

test.each([
  'One.\nnext\n\nnot so\tthen\r\ntimes\ttext\tto "é" /',
  'Let\nu = 2x, and:\ne) none\ni. first\neq1 = 3\ne^x\neg. this',
  'Substitute: \nu = 2x  \nu = 3',
  '$$\nu = x^2\n$$ and \\[\ne = \\frac{1}{2}\n\\]',
  'It costs $5\ne) $6, or $u$\nu is $7',
  '```python\nmid = 0\neq = 1\nif x:\n\top = 2\n\text = 3\n\tan = $a\ni=$b\n```',
  'def f(o):\n\to.x = 1\n\top(2)\nmid = 3',
  'name\top\tan\n1\t2\t3',
])('keeps the real line breaks and tabs of %j', (text) => {
  expect(answerIn(JSON.stringify(text).slice(1, -1))).toBe(text);
});

test('single backslashes, doubled ones and escapes may share a string', () => {
  expect(
    answerIn(raw`First:\n\t$a \times b \\neq \\frac{c}{d} \neq 0$\nthen \u00e9 \"\right)\"\n\boxed{1}`),
  ).toBe('First:\n\t$a \\times b \\neq \\frac{c}{d} \\neq 0$\nthen é "\\right)"\n\\boxed{1}');
});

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
  ['malformed', { draft: 'What is 27 + 35?' }, { question: sum }],
  ['kept', { draft: 'What is 27 + 35? It is 52.' }, { question: sum }],
  ['kept', { draft: 'Neon', answer: 'Argon' }, { question: choice, picks: {} }],
  ['unchanged', { draft: 'It is argon.', answer: 'Argon' }, { question: choice, picks: {} }],
  ['kept', { draft: 'It is argon.', answer: 'Argon' }, { question: choice }],
])(
  '%s: %j',
  async (outcome, changes, { question = free('Q'), sound = false, options = 'shown', picks } = {}) => {
    const request = [question.question, ...question.choices].join('\n');
    const reply = { content: JSON.stringify({ ...GOOD, ...changes }) };
    const runCode = async () => ({ passed: false, detail: 'AssertionError' });
    const judged = await filterReply(reply, { question, sound, request, picks }, { options, runCode });
    expect(judged.rejected ?? 'kept').toBe(outcome);
  },
);

test("a user's meta-prompt is checked, and a question in it stays text", () => {
  expect(() => resolveMetaPrompt({ flawed: 'Go.' }, 'p.json')).toThrow('needs {question}');
  expect(() => resolveMetaPrompt({ flaw: '{question}' }, 'p.json')).toThrow('flaw');
  const prompt = resolveMetaPrompt({ flawed: '<{question}>' }, 'p.json');
  expect(fillMetaPrompt(prompt, "$& $' {question} {picks}", false)).toBe("<$& $' {question} {picks}>");
});
