import { once } from 'node:events';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { cli, startCli } from '../support/cli.ts';

const folder = await mkdtemp(path.join(tmpdir(), 'eval-'));
const env = { THINKTWICE_CACHE: path.join(folder, 'cache') };
afterAll(() => rm(folder, { recursive: true }));

const sweep = (log: string, flags: string) => [
  ...['sweep', 'built-in', '--model', 'tests/fixtures/tiny-llama', '--out', path.join(folder, log)],
  ...flags.split(' '),
];

test('sweep reports a grid, with its halting mode', async () => {
  const { stdout, stderr, code } = await cli(
    sweep('grid', '--limit 4 --max-tokens 6 --window 2,3 --tau 0,99 --json'),
    env,
  );
  expect(code, stderr).toBe(0);
  const { rows, caption } = JSON.parse(stdout).tables.find(({ id }: { id: string }) => id === 'thresholds');
  expect(caption).toContain('halt end');
  expect(
    rows.map((row: Record<string, { value: number }>) => [row.w, row.τ, row['Fired %']!.value > 0]),
  ).toEqual([
    ['2', '0', true],
    ['2', '99', false],
    ['3', '0', true],
    ['3', '99', false],
  ]);
});

test('Ctrl-C stops a long job, and leaves a whole log', async () => {
  const alphas = Array.from({ length: 400 }, (_, at) => at + 1);
  const child = startCli(sweep('long', `--layer 0 --alpha ${alphas}`), env);
  let stderr = '';
  child.stderr.on('data', (text) => {
    stderr += text;
    if (!child.killed && stderr.includes('Evaluating')) child.kill('SIGINT');
  });
  expect(await once(child, 'close'), stderr).toEqual([130, null]);
  expect(stderr).toContain('the same command resumes it');
  expect(await readFile(path.join(folder, 'long'), 'utf8')).toMatch(/^\{"kind":"thinktwice-eval".*\}\n$/s);
});

test.each([
  ['sweep', 'results,chioce', 'samples, thresholds, choice, matched, claims.'],
  ['eval', 'choice', 'gates, samples.'],
])('%s refuses --table %s before it looks for the model', async (command, tables, lastChoices) => {
  const flags = ['--model', './absent', '--out', path.join(folder, 'unwritten'), '--table', tables];
  const { stderr, code } = await cli([command, 'built-in', ...flags], env);
  expect(code).toBe(2);
  expect(stderr).toContain(lastChoices);
});
