// Made-up questions, in the layouts that the benchmarks are published in.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { afterAll, expect, test, vi } from 'vitest';
import { isCorrect, readAnswer } from '../../src/grading/answers/read.ts';
import { openDataset } from '../../src/lab/node-questions.ts';
import { pose } from '../../src/prompting/pose.ts';
import { findBenchmark } from '../../src/tasks/benchmarks.ts';
import { jsonl, read } from '../support/datasets.ts';
import { startFakeHub } from '../support/fake-hub.ts';

const r = String.raw;
type Rows = Record<string, unknown>[];

const parquet = (rows: Rows): Uint8Array =>
  new Uint8Array(
    parquetWriteBuffer({
      columnData: Object.keys(rows[0]!).map((name) => ({ name, data: rows.map((row) => row[name]) })),
    }),
  );
const csv = (rows: Rows): string =>
  [Object.keys(rows[0]!), ...rows.map(Object.values)]
    .map((cells) => cells.map((cell) => `"${cell}"`).join())
    .join('\n');

/** A key, a right answer and a wrong one. */
const KEYS = [
  ['17', '17.0', '71'],
  [r`\frac{22}{9}`, r`2\frac49`, '2.44'],
  [r`\left( 4, \frac{\pi}{3} \right)`, r`(4, \pi/3)`, r`(\pi/3, 4)`],
  [r`\text{Marisol}`, 'Marisol', r`\text{Tobias}`],
  [r`\text{(D)}`, 'D', 'B'],
  ['4,-7', '-7, 4', '4'],
  ['(6,8)', '(6, 8)', '6.8'],
  [r`20,\!160`, '20160', '20.16'],
  [r`\$7.40`, '7.4', '7'],
  [r`2 \pm \sqrt{7}`, r`2-\sqrt7, 2+\sqrt7`, r`2+\sqrt7`],
  ['3 - 8i', '-8i + 3', '3 + 8i'],
] as const;
const MATH = jsonl(
  ...KEYS.map(([answer], at) => ({
    problem: `Solve puzzle ${at}.`,
    solution: r`It is $\boxed{${answer}}$.`,
    answer,
    subject: 'Algebra',
    level: 2,
    unique_id: `test/algebra/${at}.json`,
  })),
);
const problem = 'Find the number of lamps.';
const AIME = parquet([{ ID: '2024-II-3', Problem: problem, Solution: 'Count them.', Answer: 42 }]);

const gpqa = (...numbers: number[]): string =>
  csv(
    numbers.map((at) => ({
      'Pre-Revision Question': 'An earlier wording, which no model should be given at all?',
      'Pre-Revision Correct Answer': 'an earlier answer',
      'Pre-Revision Incorrect Answer 1': 'an earlier distractor',
      Question: `Which salt is in jar ${at}?\n`,
      'Correct Answer': 'halite\n',
      'Incorrect Answer 1': ' sylvite',
      'Incorrect Answer 2': 'fluorite \n\n',
      'Incorrect Answer 3': 'calcite',
      Explanation: 'The label says so.',
      'Record ID': `rec${at}`,
      'High-level domain': 'Chemistry',
    })),
  );
const GPQA = gpqa(...Array(24).keys());

const TEN = [...'0123456789'].map((digit) => `shelf ${digit}`);
const MMLU_PRO = [
  { options: TEN, answer: 'J', answer_index: 9, cot_content: '' },
  {
    options: ['left', 'N/A', 'right', ...Array<string>(7).fill('N/A')],
    answer: 'C',
    answer_index: 2,
    cot_content: 'A: It is not on the left.',
  },
].map((row, at) => ({ question_id: 70 + at, question: 'Where is the jar?', ...row, category: 'other' }));

const cache = mkdtempSync(path.join(tmpdir(), 'reasoning-'));
const hub = await startFakeHub({
  repos: {
    'datasets/HuggingFaceH4/MATH-500': { 'test.jsonl': MATH },
    'datasets/Maxwell-Jia/AIME_2024': { 'aime_2024_problems.parquet': AIME },
    'datasets/math-ai/aime25': { 'test.jsonl': jsonl({ problem, answer: 615, id: '0' }) },
    'datasets/Idavidrein/gpqa': {
      'gpqa_diamond.csv': gpqa(1),
      'gpqa_main.csv': gpqa(1, 2),
      'gpqa_extended.csv': gpqa(1, 2, 3),
      'gpqa_experts.csv': 'unwanted',
    },
    'datasets/TIGER-Lab/MMLU-Pro': {
      'data/test-00000-of-00001.parquet': parquet(MMLU_PRO.slice(0, 1)),
      'data/validation-00000-of-00001.parquet': parquet(MMLU_PRO.slice(1)),
    },
  },
  gated: { 'datasets/Idavidrein/gpqa': 'accepted' },
});
for (const [name, value] of Object.entries(hub.env(cache))) vi.stubEnv(name, value);

afterAll(async () => {
  vi.unstubAllEnvs();
  await hub.close();
  rmSync(cache, { recursive: true });
});

const named = async (name: string) => (await openDataset(name, {})).questions;

test('MATH-500 has one prompt for every sort of key, and is graded by meaning', async () => {
  const { questions, notes } = await read(MATH);
  expect(await named('math-500')).toEqual(questions);
  expect(notes).toEqual([]);
  for (const [at, [key, right, wrong]] of KEYS.entries()) {
    const question = questions[at]!;
    const grade = (answer: string) => isCorrect(question, readAnswer(question, r`So $\boxed{${answer}}$.`));
    expect(question).toMatchObject({ id: `test/algebra/${at}.json`, answer: key });
    expect(pose(question, { prompts: {}, options: 'shown' }).task).toContain('Show your working');
    expect([await grade(right), await grade(wrong)], key).toEqual([true, false]);
  }
});

test('flags override the reading of MATH', async () => {
  expect((await read(MATH, { kind: 'text' })).questions[0]).toMatchObject({ kind: 'text', answer: '17' });
  const { questions } = await read(MATH, { columns: { question: 'problem' } });
  expect(questions[3]).toMatchObject({ id: '4', kind: 'text' });
});

test('a key with spaced thousands keeps the spelling that logs have hashed', async () => {
  const answer = r`24,\! 680`;
  expect((await read(jsonl({ problem, answer }))).questions).toMatchObject([{ kind: 'text', answer }]);
});

test('each year of AIME comes from its own repository', async () => {
  expect(await named('aime')).toMatchObject([{ id: '2024-II-3', kind: 'number', answer: '42' }]);
  expect(await named('aime:2025')).toMatchObject([{ question: problem, kind: 'number', answer: '615' }]);
});

test('zeros pad a key of AIME, and make a code elsewhere', async () => {
  const rows = ['064', '000', '300'].map((answer) => ({ problem, answer }));
  const url = 'https://example.org/2024_AIME_I_Problems/Problem_1';
  const numbers = ['64', '0', '300'].map((answer) => ({ kind: 'number', answer }));
  expect((await read(jsonl(...rows.map((row) => ({ ...row, url }))))).questions).toMatchObject(numbers);
  expect((await read(jsonl(...rows), { kind: 'number' })).questions).toMatchObject(numbers);
  expect((await read(jsonl(...rows))).questions[0]).toMatchObject({ kind: 'text', answer: '064' });
});

test("GPQA's options are trimmed, and shuffled by the question alone", async () => {
  const { questions, layout, notes } = await read(GPQA);
  expect([layout, notes]).toEqual(['GPQA', [expect.stringContaining('options are shuffled')]]);
  for (const { choices, answer } of questions) {
    expect(choices.toSorted()).toEqual(['calcite', 'fluorite', 'halite', 'sylvite']);
    expect(choices[answer as number]).toBe('halite');
  }
  expect(new Set(questions.map(({ answer }) => answer)).size).toBe(4);
  expect((await read(gpqa(7))).questions).toEqual([{ ...questions[7], id: '1' }]);
});

test('GPQA says how to get access, and then gives each split', async () => {
  await expect(named('gpqa')).rejects.toThrow(/huggingface.co\/datasets\/Idavidrein\/gpqa.*HF_TOKEN/);
  vi.stubEnv('HF_TOKEN', 'accepted');
  for (const [at, name] of ['gpqa', 'gpqa:main', 'gpqa:extended'].entries())
    expect(await named(name)).toHaveLength(at + 1);
});

test('MMLU-Pro has up to ten options, without the padding', async () => {
  const [full, padded] = (await read(jsonl(...MMLU_PRO))).questions;
  expect(full).toEqual({ id: '70', kind: 'choice', question: 'Where is the jar?', choices: TEN, answer: 9 });
  expect(readAnswer(full!, 'I think the answer is (J).')).toBe(9);
  expect(padded).toMatchObject({
    choices: ['left', 'N/A', 'right'],
    answer: 2,
    solution: 'It is not on the left.',
  });
  expect([await named('mmlu-pro'), await named('mmlu_pro:validation')]).toEqual([[full], [padded]]);
});

test.each([
  ['GPQA', GPQA, 'Question'],
  ['AIME', AIME, 'Problem'],
  ['MMLU-Pro', jsonl(MMLU_PRO[0]!), 'question'],
])('%s gives the questions of a plain reading, so its logs resume', async (layout, content, question) => {
  const { questions } = await read(content, { columns: { question } });
  const dataset = await read(content);
  expect([dataset.layout, dataset.questions]).toEqual([layout, questions]);
});

test.each([
  ['MATH500', 'math-500:test'],
  ['aime25', 'aime:2025'],
  ['AIME-2024', 'aime:2024'],
  ['gpqa_extended', 'gpqa:extended'],
])('%s names %s', (text, name) => expect(findBenchmark(text)?.name).toBe(name));

test('a year that AIME lacks is refused', () =>
  expect(() => findBenchmark('aime23')).toThrow('It has 2024, 2025'));
