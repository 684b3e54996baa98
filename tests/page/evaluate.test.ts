import { statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { defaultSettings } from '../../src/methods/settings.ts';
import { withRole } from '../../src/state/evaluate/data.ts';
import { designOf, planOf } from '../../src/state/evaluate/plan.ts';
import { PYTHON_BYTES } from '../../src/grading/code/runner.ts';

test('a column has one role, and options keep the file’s order', () => {
  const all = ['q', 'a', 'b', 'key'];
  const chosen = { question: 'q', choices: ['b'], answer: 'a' };
  expect(withRole(all, chosen, 'a', 'choices')).toMatchObject({ choices: ['a', 'b'], answer: '' });
  expect(withRole(all, chosen, 'key', 'answer')).toMatchObject({ choices: ['b'], answer: 'key' });
  expect(withRole(all, chosen, 'b')).toMatchObject({ question: 'q', choices: [], id: '' });
});

test('several columns make up the question, with the passage first', () => {
  expect(
    withRole(['question', 'notes', 'key'], { question: 'question' }, 'notes', 'question').question,
  ).toEqual(['notes', 'question']);
});

test('τ is part of a job only where a method reads it', () => {
  const settings = { ...defaultSettings({ layers: 32, parameters: 0 }), tau: 0.8 };
  const plan = planOf({ plan: {} });
  expect(designOf({ ...plan, methods: ['utd'] }, settings, { name: 'any', layers: 32 }).settings.tau).toBe(
    0.8,
  );
  expect(
    designOf({ ...plan, methods: ['always'] }, settings, { name: 'any', layers: 32 }).settings.tau,
  ).toBeNull();
  expect(() => designOf({ ...plan, methods: [] }, settings, { name: 'any', layers: 32 })).toThrow(
    'at least one method',
  );
});

test('the stated size of Python is that of its files', () => {
  const files = [
    'pyodide.asm.wasm',
    'pyodide.asm.mjs',
    'pyodide.mjs',
    'python_stdlib.zip',
    'pyodide-lock.json',
  ];
  const bytes = files.reduce((sum, file) => sum + statSync(`node_modules/pyodide/${file}`).size, 0);
  expect(bytes / PYTHON_BYTES).toBeCloseTo(1, 1);
});
