import { once } from 'node:events';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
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
  ['sweep', 'results,chioce', 'samples, claims, saving, thresholds, choice, matched.'],
  ['eval', 'choice', 'gates, samples, claims, saving.'],
])('%s refuses --table %s before it looks for the model', async (command, tables, lastChoices) => {
  const flags = ['--model', './absent', '--out', path.join(folder, 'unwritten'), '--table', tables];
  const { stderr, code } = await cli([command, 'built-in', ...flags], env);
  expect(code).toBe(2);
  expect(stderr).toContain(lastChoices);
});

const TINY = ['--model', 'tests/fixtures/tiny-llama', '--max-tokens', '3'];

test('a log that read a benchmark’s file by its columns resumes without saying so', async () => {
  const [file, log] = ['math.jsonl', 'by-columns'].map((name) => path.join(folder, name));
  const row = { problem: 'Who is older?', answer: 'Ana', subject: 'Logic', level: 1, unique_id: 'made-up/1' };
  await writeFile(file, JSON.stringify(row));
  await cli(['eval', file, ...TINY, '--out', log, '--columns', 'question=problem'], env);
  expect((await cli(['eval', file, ...TINY, '--out', log], env)).stderr).toContain('1 of 1 steps are done');
});

test('--samples gives pass@k, and signals adds to that log with the model that it names', async () => {
  const log = path.join(folder, 'samples');
  const made = await cli(
    ['eval', 'built-in', ...TINY, '--weights', 'f32', '--limit', '4', '--samples', '3', '--out', log],
    env,
  );
  expect(made.stdout).toMatch(/pass@k and majority@k[^]*\n3 /);
  expect((await cli(['report', log, '--signal', 'p-true'], env)).stderr).toContain(
    '--signal p-true” measures it',
  );

  expect((await cli(['signals', log], env)).stderr).toContain('Give its place with --model');

  const probe = ['--save-probe', path.join(folder, 'probe.json')];
  const tooFew = await cli(['signals', log, '--model', TINY[1], ...probe], env);
  expect([tooFew.code, tooFew.stderr]).toEqual([
    2,
    expect.stringMatching(/at least 10 wrong[^]*is not written/),
  ]);
  const { stdout } = await cli(
    ['report', log, '--signal', 'p-true', '--method', 'utd-vote', '--tau', '0', '--json'],
    env,
  );
  const table = JSON.parse(stdout).tables.find(({ id }) => id === 'thresholds');
  expect(table).toMatchObject({
    caption: expect.stringContaining('p-true, halt end, replay of utd-vote'),
    rows: [{ 'Fired %': { value: 1 } }],
  });
});

test.each([
  ['vote --temperature 0', { temperature: 0, sampleTemperature: 0 }],
  ['utd-vote --tau 0 --temperature 1.5', { temperature: 0, sampleTemperature: 1.5 }],
  ['vote --top-p 0.5', { topP: 0.5 }],
])('ask --method %s samples as it says', async (flags, settings) => {
  const { stdout } = await cli(['ask', 'Why?', ...TINY, '--json', '--method', ...flags.split(' ')], env);
  expect(JSON.parse(stdout).settings).toMatchObject(settings);
});
