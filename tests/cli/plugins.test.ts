import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { afterAll, expect, test, vi } from 'vitest';
import { open } from '../../src/library/index.ts';
import { cli } from '../support/cli.ts';
import { fixturePath } from '../support/fixtures.ts';

const folder = mkdtempSync(path.join(tmpdir(), 'plugins-'));
const at = (name: string) => path.join(folder, name);
vi.stubEnv('THINKTWICE_CACHE', at('cache'));
afterAll(() => rmSync(folder, { recursive: true }));

const model = fixturePath('tiny-llama');
const SMALL = ['--model', model, '--max-tokens', '3'];
const asking = (message: string) =>
  `export default { methods: { mine: { run: async (session) => ({ last: await session.ask('${message}') }) } } };`;

function written(name: string, code: string) {
  writeFileSync(at(name), code);
  return at(name);
}

test('a log names its plug-in, and is reported without running it', async () => {
  const file = written('mine.mjs', `console.error('LOADED'); ${asking('Hi')}`);
  const job = ['eval', 'built-in', '--limit', '2', '--method', 'vanilla,mine', '--out', at('log'), ...SMALL];
  expect(await cli([...job, '--plugin', file, `--plugin=${file}`])).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('LOADED'),
  });
  const { code, stdout, stderr } = await cli(['report', at('log')]);
  expect([code, stderr]).toEqual([0, '']);
  expect(stdout).toMatch(/plug-in\s+mine.mjs\s+[0-9a-f]{8}/);
  expect(stdout).toMatch(/^mine /m);
});

test.each([
  ['missing.mjs', undefined, /missing.mjs/],
  ['broken.mjs', 'export default {', /The plug-in .*broken.mjs did not load: /],
  ['named.mjs', 'export const methods = {};', /default export of the plug-in named.mjs/],
  ['other.mjs', asking('Hi').replace('mine', 'other'), /No method is named "mine".*, other\./],
])('%s is refused before the model is looked for', async (name, code, message) => {
  const file = code === undefined ? at(name) : written(name, code);
  const result = await cli(['ask', 'Hi', '--method', 'mine', '--plugin', file, '--model', at('no-model')]);
  expect(result).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
});

test('a script that opens an edited file again runs the new code, under a new hash', async () => {
  const runs = [];
  for (const message of ['One', 'Two']) {
    const lab = await open({ model, plugins: [written('edited.mjs', asking(message))] });
    const { promptIds, settings } = await lab.ask('Hi', { method: 'mine', maxTokens: 1 });
    expect(lab.engine.chat.decode(promptIds)).toContain(message);
    runs.push(settings.plugins[0].hash);
    await lab.close();
  }
  expect(runs[0]).not.toBe(runs[1]);
});
