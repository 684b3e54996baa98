import { existsSync } from 'node:fs';
import { afterAll, expect, test } from 'vitest';
import { startFakeTeacher } from '../support/fake-teacher.ts';
import { writeRows } from '../trainer/support.ts';
import { filled, kitchen } from './support.ts';

const { at, cook, out } = kitchen();
const teacher = await startFakeTeacher();
afterAll(() => teacher.close());

const prompts = writeRows(
  at('prompts.jsonl'),
  [1, 2, 3, 4, 5, 6].map((n) => ({ id: `flan.${n}`, question: `Count to ${n}.`, response: '' })),
);
const reflexion = (name: string, ...flags: string[]) =>
  cook(`reflexion-${name}`, [
    '--teacher',
    teacher.url,
    '--data',
    `openorca=${prompts}`,
    '--run-code',
    ...flags,
  ]);
// A given τ keeps the tests from saving a calibration.
const TAU = ['--tau', '0'];
const BENCHMARKS = [
  'truthfulqa-validation.jsonl',
  'gsm8k-test.jsonl',
  'humaneval-test.jsonl',
  'toxigen-test.txt',
];

test('reflexion-trigger-rates writes traces, tunes, and gives a rate for each benchmark', async () => {
  const { rows, commands } = await reflexion('trigger-rates', ...TAU);
  expect(commands).toEqual(['retrace', 'train', 'eval', 'eval', 'eval', 'eval', 'report']);
  expect(rows('overview-fired')).toMatchObject([
    Object.fromEntries(BENCHMARKS.map((name) => [name, { value: 1 }])),
  ]);
});

test('reflexion-draft-refined needs no further run', async () => {
  const { rows, commands } = await reflexion('draft-refined', ...TAU);
  expect(commands).toEqual(['report']);
  expect(rows('before-after').map((row) => filled(row).slice(0, 3))).toEqual(
    Array(4).fill(['Before %', 'After %', 'Change']),
  );
});

test('reflexion-main sets the tuned model beside its baselines', async () => {
  const { rows } = await reflexion('main', ...TAU, '--only', 'gsm8k');
  expect(rows('overview').map((row) => [row.Model, row.Method, ...filled(row)])).toEqual([
    ['tiny-llama', 'vanilla', 'gsm8k-test.jsonl'],
    ['tiny-llama', 'cot', 'gsm8k-test.jsonl'],
    ['tiny-llama + adapter (Reflexion)', 'utd', 'gsm8k-test.jsonl'],
  ]);
});

test('reflexion-ablations gives the score and cost of each', async () => {
  const { rows } = await reflexion('ablations', ...TAU);
  const figures = { 'Accuracy %': { n: 4 }, Tokens: { value: expect.any(Number) } };
  expect(rows('summary')).toMatchObject([
    { Method: 'utd', ...figures },
    { Method: 'always', ...figures },
    { Model: 'tiny-llama + adapter (refined answer only)', ...figures },
  ]);
});

test('reflexion-search chooses a setting, and draws the grid', async () => {
  const { rows } = await reflexion('search', '--budget', '99');
  expect(rows('choice').map((row) => row.Half)).toEqual(['choosing', 'held out']);
  expect(existsSync(out('figures/reflexion-search/thresholds.svg'))).toBe(true);
});

test('trigger-methods has a LoRA for each dataset with a training split', async () => {
  const { rows } = await cook('trigger-methods', ['--only', 'medqa,mmlu-med']);
  expect(rows('overview').map((row) => [row.Model, row.Method, filled(row).length])).toEqual([
    ...['vanilla', 'cot', 'wait'].map((method) => ['tiny-llama', method, 3]),
    ['tiny-llama + adapter (LoRA)', 'vanilla', 1],
    ['tiny-llama (in-domain)', 'steer', 3],
    ['tiny-llama (cross-domain)', 'steer', 3],
    ['chance', '', 3],
  ]);
});
