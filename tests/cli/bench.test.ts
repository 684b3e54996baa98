import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { afterAll, expect, it } from 'vitest';
import { writeThinker } from '../../e2e/support/thinker.ts';
import type { BenchReport } from '../../src/benchmark/report.ts';
import { cli } from '../support/cli.ts';

const folder = mkdtempSync(path.join(tmpdir(), 'thinktwice-test-'));
afterAll(() => rmSync(folder, { recursive: true }));

const bench = (...args: string[]) =>
  cli(['bench', '--model', 'tests/fixtures/tiny-llama', ...args], {
    THINKTWICE_CACHE: path.join(folder, 'cache'),
    TMPDIR: folder,
  });

it('runs the workloads on the tiny model, and leaves no other weights behind', async () => {
  const only = 'quality,load,bandwidth,bare,memory,grid,context,batch,prefill,decode';
  const { code, stdout, stderr } = await bench('--only', only, '--rounds', '1', '--threads', '1', '--json');
  expect(code, stderr).toBe(0);
  expect(stderr).toMatch(/tiny-llama, q8, on (wasm|cpu) \(1 thread.*This takes about/);
  expect(stderr).not.toContain('Warning');
  const { figures, skipped } = JSON.parse(stdout) as BenchReport;
  expect(skipped).toEqual([]);
  expect(figures.map(({ name }) => name)).toEqual(expect.arrayContaining(only.split(',')));
  for (const { name, value } of figures) expect(value, name).toBeGreaterThan(0);
  expect(readdirSync(folder).filter((name) => name.startsWith('thinktwice-bench-'))).toEqual([]);
  expect(readdirSync(path.join(folder, 'cache/prepared')).filter((name) => name.startsWith('f32'))).toEqual(
    [],
  );
});

it('runs those of the kernels on a model with a long context', async () => {
  const model = path.join(folder, 'long');
  writeThinker(model, { '<think>': ['on'], on: ['on'] }, 5);
  const only = ['--only', 'long-context,map,peak', '--rounds', '1'];
  const { code, stdout, stderr } = await bench('--model', model, ...only, '--threads', '1', '--json');
  expect(code, stderr).toBe(0);
  const { figures } = JSON.parse(stdout) as BenchReport;
  const hasMachineCode = process.platform === 'linux' && process.arch === 'x64';
  expect(figures.filter(({ value }) => value > 0).map(({ name }) => name)).toEqual([
    ...['longContext', 'longMemory', 'mapTime', 'map'],
    ...(hasMachineCode ? ['peak'] : []),
  ]);
});

it('names the workloads when given an unknown one', async () => {
  const { code, stderr } = await bench('--only', 'decode,speed');
  expect(code).toBe(2);
  expect(stderr).toContain('Choose from decode, prefill');
});
