import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { makeTraces } from '../../src/retrace/make-traces.ts';
import { memoryStore } from '../../src/io/memory-store.ts';
import { readTraceEntries } from '../../src/retrace/read.ts';
import { openTeacher } from '../../src/retrace/teacher.ts';
import { onlyModelOf } from '../../src/io/chat-server/client.ts';
import { ggufOf, startLlamaServer } from '../support/llama-cpp.ts';
import { all, free, KEY, LOG, planOf } from './setup.ts';

const folder = mkdtempSync(path.join(tmpdir(), 'retrace-'));
let server;
beforeAll(async () => {
  const gguf = await ggufOf('HuggingFaceTB/SmolLM2-135M-Instruct', 'Q8_0', folder);
  server = await startLlamaServer(gguf, ['--api-key', KEY, '--alias', 'small']);
});
afterAll(async () => {
  await server?.close();
  rmSync(folder, { recursive: true });
});

// It does not ask for JSON, so only an enforced schema can give any. A short prompt also keeps the test quick.
const metaPrompt = { flawed: '{question}', sound: '{question}' };

async function run(question, { key = KEY, maxTokens = 200 } = {}) {
  const [store, endpoint] = [memoryStore(), { url: `${server.url}/v1`, key }];
  const plan = await planOf([free(question, 'q')], { metaPrompt, maxTokens, temperature: 0 });
  const teacher = openTeacher({ ...endpoint, ...plan.settings, model: 'small' });
  await makeTraces(teacher, store, LOG, plan, { concurrency: 1 });
  expect(teacher.requests).toBe(1);
  return (await all(readTraceEntries(await store.open(LOG))))[0];
}

test('llama-server enforces the schema', async () => {
  const entry = await run('What is the capital of France? Be brief.');
  // So small a teacher writes poor critiques, but its reply must get as far as their filter.
  expect(['kept', 'lazy-critique', 'unchanged']).toContain(entry.rejected ?? 'kept');
  expect(entry.usage.output).toBeGreaterThan(10);
});

test('its cap, its context and its key', async () => {
  expect(await run('Why?', { maxTokens: 3 })).toMatchObject({ rejected: 'cut-off', usage: { output: 3 } });
  const tooLong = await run('word '.repeat(3000));
  expect(tooLong).toMatchObject({ rejected: 'request-refused', detail: expect.stringContaining('context') });
  await expect(run('Why?', { key: 'another' })).rejects.toThrow('rejected the key');
  expect(await onlyModelOf({ url: `${server.url}/v1`, key: KEY, role: 'teacher' })).toBe('small');
});
