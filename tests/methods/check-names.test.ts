import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { expect, it } from 'vitest';

const COMPARISONS = [
  "settings.method === 'utd';",
  "'entropy' !== signal;",
  "switch (method) { case 'wait': }",
  "['cot', 'steer'].includes(method);",
  "new Set(['always']).has(arm.method);",
  "methods.includes('vanilla');",
  "method.endsWith('steer');",
  '/vanilla|steer/.test(settings.method);',
  "({ 'utd-steer': 1 })[method];",
  "const labels = { surprisal: 'a', entropy: 'b', margin: 'c' }; labels[signal];",
];
const HARMLESS = ["tab === 'steer';", "run({ method: 'utd' });", "engine.can.has('entropy');"];

it('the check in CI finds each way to compare a method’s or a signal’s name, and nothing else', () => {
  const folder = mkdtempSync(path.join(tmpdir(), 'names-'));
  writeFileSync(path.join(folder, 'a.ts'), [...COMPARISONS, ...HARMLESS].join('\n'));
  const script = ['--import', 'tsx', 'scripts/check-names.ts', folder];
  const { status, stdout } = spawnSync(process.execPath, script, { encoding: 'utf8' });
  rmSync(folder, { recursive: true });
  expect(stdout.match(/(?<=^a\.ts:)\d+/gm).map(Number)).toEqual(COMPARISONS.map((_, at) => at + 1));
  expect(status).toBe(1);
});
