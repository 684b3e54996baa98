import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { cli } from '../support/cli.ts';

test.each([
  ['cpu', 'q8'],
  ['wasm', 'f32'],
])('a log that was begun on %s at %s goes on there, when no backend is named', async (backend, weights) => {
  const folder = mkdtempSync(path.join(tmpdir(), 'thinktwice-resume-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const [questions, log] = [path.join(folder, 'questions.jsonl'), path.join(folder, 'log.jsonl')];
  writeFileSync(questions, JSON.stringify({ question: 'Two and two?', answer: '4' }));
  const run = async (...more: string[]) => {
    const flags = [
      '--model',
      'tests/fixtures/tiny-llama',
      '--max-tokens',
      '6',
      '--weights',
      weights,
      '--out',
      log,
      ...more,
    ];
    expect((await cli(['eval', questions, ...flags], { THINKTWICE_CACHE: folder })).code).toBe(0);
    return readFileSync(log, 'utf8').trim().split('\n');
  };
  const whole = await run('--backend', backend);
  writeFileSync(log, `${whole[0]}\n`);
  const tokensOf = (lines: string[]) => JSON.parse(lines.at(-1)!).outcome.phases[0].tokens;
  expect(tokensOf(await run())).toEqual(tokensOf(whole));
});
