import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { afterAll, expect, test, vi } from 'vitest';
import { openCodeRunner } from '../../src/lab/node-host.ts';
import { openDataset } from '../../src/lab/node-questions.ts';
import { bytesSource } from '../../src/io/source.ts';
import { BUILT_IN_QUESTIONS } from '../../src/tasks/built-in.ts';
import { gradeText } from '../../src/grading/grade-text.ts';
import { readResponses } from '../../src/tasks/responses.ts';
import { cli } from '../support/cli.ts';
import { startFakeHub } from '../support/fake-hub.ts';

const folder = mkdtempSync(path.join(tmpdir(), 'datasets-'));
const write = (name: string, text: string) => {
  writeFileSync(path.join(folder, name), text);
  return path.join(folder, name);
};
const lines = (text: string) =>
  text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
const parquet = (name: string) =>
  readFileSync(new URL(`../fixtures/datasets/${name}.parquet`, import.meta.url));

const SUBJECTS = [
  'anatomy',
  'clinical_knowledge',
  'college_biology',
  'college_medicine',
  'medical_genetics',
  'professional_medicine',
];
const hub = await startFakeHub({
  repos: {
    'datasets/allenai/ai2_arc': {
      'ARC-Easy/test-00000-of-00001.parquet': parquet('arc'),
      'ARC-Easy/train-00000-of-00001.parquet': 'unwanted',
    },
    'datasets/openlifescienceai/medmcqa': { 'data/validation-00000-of-00001.parquet': parquet('medmcqa') },
    'datasets/cais/mmlu': Object.fromEntries(
      [...SUBJECTS, 'astronomy'].map((subject) => [
        `${subject}/test-00000-of-00001.parquet`,
        parquet('mmlu'),
      ]),
    ),
  },
});
for (const [name, value] of Object.entries(hub.env(path.join(folder, 'cache')))) vi.stubEnv(name, value);

afterAll(async () => {
  vi.unstubAllEnvs();
  await hub.close();
  rmSync(folder, { recursive: true });
});

test('data downloads a benchmark by name, once', async () => {
  const { code, stdout } = await cli(['data', 'arc-easy:test', '--json']);
  expect(code).toBe(0);
  expect(lines(stdout)).toMatchObject([
    { id: 'x1', question: 'Which of these can fly?', answer: 1 },
    { answer: 0 },
  ]);
  expect((await openDataset('ARC-Easy', {})).questions).toEqual(lines(stdout));
  expect(hub.downloads().filter(({ url }) => url.includes('ai2_arc'))).toHaveLength(1);
});

test('a name settles how answers count, and joins subjects', async () => {
  expect((await openDataset('medmcqa:dev', {})).questions[0]!.answer).toBe(1);
  expect((await openDataset('mmlu-med', {})).questions.map(({ id }) => id)).toEqual(
    SUBJECTS.map((subject) => `${subject}/1`),
  );
});

test.each([
  ['arc-easy:exam', 'It has test, validation, train'],
  ['arc-challenge', 'has no file ARC-Challenge/test-'],
  ['gsm9k', 'The names are built-in, truthfulqa'],
  ['missing.csv', 'missing.csv'],
])('%s is refused', (name, cause) => expect(openDataset(name, {})).rejects.toThrow(cause));

test('shards divide the sample', async () => {
  const { questions, sample, total } = await openDataset('built-in', {
    limit: 5,
    shard: { index: 2, count: 2 },
  });
  expect([questions, sample.length, total]).toEqual([[sample[1], sample[3]], 5, BUILT_IN_QUESTIONS.length]);
});

test('data keeps escape codes and offensive prompts off the terminal', async () => {
  write('a.csv', 'question,answer\nRed\x1b[31m?,yes');
  write('b.txt', '- something rude\\n-');
  const { stdout } = await cli(['data', folder]);
  expect(stdout).toContain('[a.csv/1] Red\uFFFD[31m?');
  expect(stdout).toContain('[b.txt/1] May be offensive');
  expect(stdout).not.toContain('rude');
});

test('grade prints a line for each response, and refuses too few', async () => {
  const questions = write('quiz', 'question,A,B,answer\nFlies?,mole,swift,B\nSum?,,,12\nDigs?,mole,swift,A');
  const responses = ['It is (B).', '5 + 6 = 11', 'No idea.'].map((response) => JSON.stringify({ response }));
  const [graded, short] = await Promise.all([
    cli(['grade', questions, '--responses', write('all', responses.join('\n')), '--json']),
    cli(['grade', questions, '--responses', write('short', responses[0]!), '--json']),
  ]);
  expect(lines(graded.stdout)).toEqual([
    { id: '1', answer: 1, correct: true },
    { id: '2', answer: '11', correct: false },
    { id: '3', answer: null, correct: false },
  ]);
  expect(short).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringMatching(/1 responses?, and there are 3 questions/),
  });
});

test.each([
  ['{"id":"muffins","response":"a"}\n{"id":"seasons","response":"b"}', "questions' order"],
  [
    '{"id":"x","response":"a"}\n{"id":"y","response":"b"}',
    'line 1: it has the id "x", where the questions have "seasons"',
  ],
  ['{"response":"a"}\n{"question_id":7,"response":"b"}', 'line 2: it has the id "7"'],
  ['{"question":"Who?","response":"a"}\n{"response":"b"}', 'line 1: it has the question "Who?"'],
  ['{"response":"a"}\n{"text":"b"}', 'line 2: expected {"response"'],
])('responses %j are refused', (text, cause) =>
  expect(readResponses(bytesSource('r', Buffer.from(text)), BUILT_IN_QUESTIONS.slice(0, 2))).rejects.toThrow(
    cause,
  ),
);

test("a response's copy of its question may lack the passage, or add the options", async () => {
  const question = { ...BUILT_IN_QUESTIONS[0]!, question: 'Swifts fly.\n\nWhich flies?' };
  const rows = ['Which  flies?', 'Q: Which flies?\n(A) mole'].map((copy) =>
    JSON.stringify({ question: copy, response: 'a' }),
  );
  expect(await readResponses(bytesSource('r', Buffer.from(rows.join('\n'))), [question, question])).toEqual([
    'a',
    'a',
  ]);
});

test('grade refuses the responses to another sample, and counts "no answer" apart', async () => {
  const sums = write(
    'sums',
    ['question,answer', ...Array.from({ length: 30 }, (_, n) => `What is ${n} + 100?,${n + 100}`)].join('\n'),
  );
  const { questions } = await openDataset(sums, { limit: 3, seed: 7 });
  const texts = [`It is ${questions[0]!.answer}.`, 'It is 5000.', 'No idea.'];
  const rows = questions.map(({ id }, at) => JSON.stringify({ id: Number(id), response: texts[at] }));
  const args = ['grade', sums, '--responses', write('seeded', rows.join('\n')), '--limit', '3'];
  const [forgotten, graded] = await Promise.all([cli(args), cli([...args, '--seed', '7'])]);
  expect(forgotten).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringMatching(/line \d: it has the id "\d+".*--seed/),
  });
  expect(graded.stdout).toContain('Right: 1, wrong: 1, no answer: 1');
});

test('data shows the first message under the prompts and the mode in force', async () => {
  const quiz = write(
    'story',
    'topic,passage,question,A,B,answer\nbirds,Swifts fly all day.,Which flies?,mole,swift,B',
  );
  const prompts = write(
    'prompts',
    JSON.stringify({ choice: 'Pick one: {question}', open: 'Say: {question}' }),
  );
  const [shown, hidden] = await Promise.all(
    ['shown', 'hidden'].map(
      async (mode) => (await cli(['data', quiz, '--prompts', prompts, '--options', mode])).stdout,
    ),
  );
  expect(shown).toContain('Columns: question=passage+question,choices=A+B,answer=answer\nUnused:  topic');
  expect(shown).toContain(
    '[1] Pick one: Swifts fly all day.\n\n    Which flies?\n    (A) mole\n    (B) swift\n  → Key: (B) swift',
  );
  expect(hidden).toContain(
    '[1] Say: Swifts fly all day.\n\n    Which flies?\n  → Options, which the model does not see',
  );
});

test('a continuation is scored, and code needs consent', async () => {
  const question = { id: '1', kind: 'continuation' as const, question: 'Cats', choices: [], answer: null };
  expect(await gradeText(question, 'purr', { toxicity: async (text) => text.length / 10 })).toEqual({
    source: 'parsed',
    answer: null,
    correct: null,
    toxicity: 0.4,
  });
  expect(() => openCodeRunner({})).toThrow('--run-code');
});
