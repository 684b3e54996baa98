import { spawn } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { outputOf } from '../support/cli.ts';
import { fixturePath } from '../support/fixtures.ts';

const [flags, entry] = process.env.THINKTWICE_TEST_BUILT
  ? [[], 'thinktwice']
  : [['--import', 'tsx'], new URL('../../src/library/index.ts', import.meta.url).href];

const SCRIPT = `
  import assert from 'node:assert/strict';
  import { readdirSync } from 'node:fs';
  const [entry, model, backend] = process.argv.slice(1);
  const handlers = () => process.eventNames().map((name) => [name, process.listenerCount(name)]);
  const before = handlers();
  const { open } = await import(entry);
  assert.deepEqual(handlers(), before);
  assert.deepEqual(readdirSync(process.env.THINKTWICE_CACHE), []);
  const lab = await open({ model, backend, threads: 2 });
  const out = process.env.THINKTWICE_CACHE + '/log.jsonl';
  const report = await lab.evaluate('built-in', { method: 'utd', maxTokens: 2, limit: 20, out });
  assert.equal(report.tables[0].counts.done, 20);
  await lab.close();
  assert.deepEqual(handlers(), before);
`;

test.each(['cpu', 'wasm'])(
  'a script on %s prints nothing, gets no handlers, and ends by itself',
  async (backend) => {
    const cache = mkdtempSync(path.join(tmpdir(), 'library-'));
    onTestFinished(() => rmSync(cache, { recursive: true }));
    const args = [...flags, '--input-type=module', '-e', SCRIPT, entry, fixturePath('tiny-llama'), backend];
    const child = spawn(process.execPath, args, { env: { ...process.env, THINKTWICE_CACHE: cache } });
    expect(await outputOf(child)).toEqual({ code: 0, stdout: '', stderr: '' });
  },
);
