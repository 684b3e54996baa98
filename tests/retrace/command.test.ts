import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { cli } from '../support/cli.ts';
import { fixturePath } from '../support/fixtures.ts';
import { KEY, setUp } from './setup.ts';

async function commandOn(name, text) {
  const { server, seen } = await setUp();
  const folder = mkdtempSync(path.join(tmpdir(), 'retrace-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const [prompts, out] = [name, 'traces.jsonl'].map((file) => path.join(folder, file));
  writeFileSync(prompts, text);
  const student = fixturePath('tiny-llama');
  return {
    seen,
    folder,
    out,
    args: ['retrace', prompts, '--teacher', server.url, '--out', out, '--model', student],
  };
}

test('a dry run sends nothing, and the real one prints the table', async () => {
  const { seen, folder, args } = await commandOn('prompts.txt', 'Add 1, 2.\nAdd 3, 4.\nadd 1, 2.\n');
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

test('a log that began with other meta-prompts than the defaults goes on with them', async () => {
  const { seen, folder, out, args } = await commandOn('prompts.txt', 'Add 1, 2.\nAdd 3, 4.\n');
  const older = path.join(folder, 'older.json');
  writeFileSync(older, JSON.stringify({ flawed: 'Err: {question}', sound: 'Do: {question}' }));
  await cli([...args, '--prompts', older, '--max-requests', '1']);
  const { code, stderr } = await cli(args);
  expect(code, stderr).toBe(0);
  expect(seen.map(({ prompt }) => prompt)).toEqual(['Err: Add 1, 2.', 'Err: Add 3, 4.']);
  expect(readFileSync(out, 'utf8').trim().split('\n')).toHaveLength(3);
});

test('a note says when the student would be asked with other options than it is taught with', async () => {
  const { args } = await commandOn('questions.csv', 'question,A,B,answer\nWhich gas?,neon,argon,B\n');
  const notesOf = async (...flags) => (await cli([...args, '--dry-run', ...flags])).stderr;
  expect(await notesOf()).toMatch(/--options shown, but .* is asked with listed/);
  expect(await notesOf('--options', 'listed')).not.toContain('is asked with');
});
