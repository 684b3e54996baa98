import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { parseCount, parseReal } from '../../src/cli/flags.ts';
import { runPrinter } from '../../src/cli/run-printer.ts';
import { typedQuestion } from '../../src/lab/node-questions.ts';
import { cli } from '../support/cli.ts';
import { fixturePath } from '../support/fixtures.ts';
import { scriptedRun } from '../support/scripted-run.ts';

const TINY = fixturePath('tiny-llama');

it('calibrates a set-up that has no τ and says so, then uses what calibrate saved', async () => {
  const cache = mkdtempSync(path.join(tmpdir(), 'thinktwice-'));
  onTestFinished(() => rmSync(cache, { recursive: true }));
  const run = (...args) =>
    cli([...args, '--model', TINY, '--max-tokens', '3', '--json'], { THINKTWICE_CACHE: cache });

  const first = await run('ask', 'Why?', '--method', 'utd');
  expect(first.stderr).toMatch(/not calibrated yet[^]*fires on 16 of 40 built-in/);
  const calibrated = JSON.parse((await run('calibrate', '--rate', '0.25', '--limit', '8')).stdout);
  expect(calibrated).toMatchObject({ fired: 2, total: 8 });

  const graded = JSON.parse((await run('ask', 'Why?', '--method', 'utd', '--answer', '3')).stdout);
  expect(graded.settings.tau).toBe(calibrated.tau);
  expect(graded.promptIds).toEqual(JSON.parse(first.stdout).promptIds);
});

it('reads an answer key as a letter, an option, a number or text', () => {
  const choice = ['tea', 'Milk'];
  for (const answer of ['B', 'b', '(B)', ' milk ']) expect(typedQuestion('Q', choice, answer).answer).toBe(1);
  expect(['1,200', 'Paris', undefined].map((answer) => typedQuestion('Q', [], answer).kind)).toEqual([
    'number',
    'text',
    'free',
  ]);
  expect(() => typedQuestion('Q', choice, 'C')).toThrow(/from A to B/);
  expect(() => typedQuestion('Q', ['tea'])).toThrow(/from 2 to 26/);
  expect(() => typedQuestion(' ')).toThrow(/empty/);
});

it('refuses flag values that only look like numbers', () => {
  expect(['-1.5', '.5', '2e1'].map(parseReal)).toEqual([-1.5, 0.5, 20]);
  for (const text of ['', '1,5', '0x10', '1e999', '2x'])
    expect(() => parseReal(text)).toThrow(/Give a number/);
  for (const text of ['0', '1.5']) expect(() => parseCount(text)).toThrow(/whole number/);
});

it("prints each phase once and a summary, and lets no model's escape code through", async () => {
  let text = '';
  const printer = runPrinter({ method: 'utd' }, (piece) => (text += piece), false);
  const { run } = await scriptedRun(
    { method: 'utd', window: 2, tau: 0.05 },
    {
      question: typedQuestion('Q', [], '7'),
      reply: (prompt) =>
        prompt.includes('again') ? 'It is 7.' : prompt.includes('check') ? '\x1b[2J' : 'It is 8.',
      options: { onUpdate: printer.update },
    },
  );
  printer.finish(run);
  expect(text.split('\n')).toEqual([
    ...['Draft', 'It [halted]', '', 'Critique', 'Hm\uFFFD[2J', '', 'Refined answer', 'It is 7.', ''],
    'Uncertainty   fired at token 2: mean surprisal 0.100 > τ = 0.05 (w = 2)',
    'Protocol      prompted',
    'Initially     8: wrong',
    'Final answer  7: right',
    'Tokens        14 (2 draft + 4 critique + 8 refined answer)',
    'Model         scripted, f32 on cpu',
    '',
  ]);
  printer.finish({ ...run, model: { ...run.model, adapter: 'a1' } });
  expect(text).toContain(`${run.model.name} + adapter, `);
});
