import { mkdtemp, readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { cli } from '../support/cli.ts';

test('eval runs a real model into a log, from which report gives the same tables, and figures', async () => {
  const folder = await mkdtemp(path.join(tmpdir(), 'eval-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  const log = path.join(folder, 'log.jsonl');
  const flags =
    '--model HuggingFaceTB/SmolLM2-135M-Instruct --limit 3 --max-tokens 8 --tau 0 --halt end --json';
  const run = await cli([
    'eval',
    'built-in',
    '--method',
    'vanilla,always,utd',
    '--out',
    log,
    ...flags.split(' '),
  ]);
  expect(run.code, run.stderr).toBe(0);

  const report = await cli(['report', log, '--json', '--figures', folder]);
  const { studies, tables } = JSON.parse(report.stdout);
  expect(tables).toEqual(JSON.parse(run.stdout).tables);
  expect(studies[0].counts).toEqual({ done: 9, failed: 0, planned: 9 });
  // At τ = 0 every draft fires, so utd must equal always.
  const [vanilla, always, utd] = tables[0].rows;
  expect({ ...utd, Method: 'always' }).toEqual(always);
  expect(always.Tokens.value).toBeGreaterThan(vanilla.Tokens.value);
  expect(await readdir(folder)).toEqual(expect.arrayContaining(['frontier.svg', 'transitions.csv']));
});

test('a real model’s gates, run and replayed from measured signals, agree', async () => {
  const folder = await mkdtemp(path.join(tmpdir(), 'gates-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  const log = path.join(folder, 'log.jsonl');
  const flags =
    '--model HuggingFaceTB/SmolLM2-135M-Instruct --limit 2 --max-tokens 8 --samples 2 --signal p-true --tau 0 --signals all';
  const run = await cli([
    'eval',
    'built-in',
    '--method',
    'vanilla,wait,vote,utd-wait,utd-vote',
    '--out',
    log,
    '--json',
    ...flags.split(' '),
  ]);
  expect(run.code, run.stderr).toBe(0);
  const tableIn = ({ stdout }, wanted) => JSON.parse(stdout).tables.find(({ id }) => id === wanted).rows;
  const costs = Object.fromEntries(
    tableIn(run, 'signals').map((row) => [row.Signal, row['Signal’s tokens'].value]),
  );
  for (const signal of ['belief', 'p-true', 'agreement']) expect(costs[signal]).toBeGreaterThan(0);

  for (const { Method, ...ran } of tableIn(run, 'results').slice(3)) {
    const [replayed] = tableIn(
      await cli(['report', log, '--method', Method, '--tau', '0', '--json']),
      'thresholds',
    );
    expect([replayed.Tokens, replayed['Accuracy %']]).toEqual([ran.Tokens, ran['Accuracy %']]);
  }
});
