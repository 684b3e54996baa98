import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { cli } from '../support/cli.ts';

test.each([
  ['cpu', 'q8'],
  ['wasm', 'f32'],
])(
  'a log that was begun on %s at %s goes on there, and a change of backend is noted',
  async (backend, weights) => {
    const folder = mkdtempSync(path.join(tmpdir(), 'thinktwice-resume-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const [questions, log] = [path.join(folder, 'questions.jsonl'), path.join(folder, 'log.jsonl')];
    writeFileSync(questions, JSON.stringify({ question: 'Two and two?', answer: '4' }));
    const changes: string[] = [];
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
      const { code, stderr } = await cli(['eval', questions, ...flags], { THINKTWICE_CACHE: folder });
      expect(code).toBe(0);
      changes.push(...(stderr.match(/was begun on \w+/g) ?? []));
      return readFileSync(log, 'utf8').trim().split('\n');
    };
    const whole = await run('--backend', backend);
    writeFileSync(log, `${whole[0]}\n`);
    const tokensOf = (lines: string[]) => JSON.parse(lines.at(-1)!).outcome.phases[0].tokens;
    expect(tokensOf(await run())).toEqual(tokensOf(whole));
    writeFileSync(log, `${whole[0].replace(`"backend":"${backend}"`, '"backend":"cuda"')}\n`);
    await run();
    expect(changes).toEqual(['was begun on cuda']);
  },
);
