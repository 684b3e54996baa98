import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { cli } from '../support/cli.ts';
import { fixturePath } from '../support/fixtures.ts';
import { KEY, setUp } from './setup.ts';

test('a dry run sends nothing, and the real one prints the table', async () => {
  const { server, seen } = await setUp();
  const folder = mkdtempSync(path.join(tmpdir(), 'retrace-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const [prompts, out] = ['prompts.txt', 'traces.jsonl'].map((name) => path.join(folder, name));
  writeFileSync(prompts, 'Add 1, 2.\nAdd 3, 4.\nadd 1, 2.\n');
  const args = [
    'retrace',
    prompts,
    '--teacher',
    server.url,
    '--out',
    out,
    '--model',
    fixturePath('tiny-llama'),
  ];
  const env = { OPENAI_API_KEY: KEY, OPENAI_LOG: 'debug' };

  expect(JSON.parse((await cli([...args, '--dry-run', '--json'], env)).stdout)).toMatchObject({
    requests: 2,
  });
  expect([seen, readdirSync(folder)]).toEqual([[], ['prompts.txt']]);

  const { code, stdout, stderr } = await cli(args, env);
  expect(code, stderr).toBe(0);
  expect(stdout).toMatch(
    /^Traces\n +Total +2\n.*Teacher model +fake\n.*Critique +\d+\.\d\n.*Duplicate +1\n/s,
  );
  expect(seen[0].headers.authorization).toBe(`Bearer ${KEY}`);
  expect(stdout + stderr).not.toContain(KEY);
});
