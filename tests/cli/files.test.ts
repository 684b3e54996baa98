import fs from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { methodsDesign } from '../../src/eval/plans.ts';
import { exportReport } from '../../src/report/export.ts';
import { buildReport } from '../../src/report/report.ts';
import { readText } from '../../src/io/source.ts';
import { memoryStore } from '../../src/io/memory-store.ts';
import { scratch } from '../io/hub-fixture.ts';
import { outputOf, shell, startCli } from '../support/cli.ts';
import { fixturePath } from '../support/fixtures.ts';
import { scriptedLab, scriptedStudy } from '../support/scripted-study.ts';

const design = methodsDesign(scriptedLab().settings, ['vanilla', 'wait']);
const { store, study } = await scriptedStudy(design);
const LOG = await readText((await store.open('log'))!);
const TABLES = exportReport(buildReport([study]), 'csv');
const QUESTIONS = 'question,answer\nWhat is 3 + 4?,7\n';

/** `$D` is a folder that holds a log and questions, and `$MODEL` the flags of a tiny model. */
function setUp() {
  const folder = scratch();
  fs.writeFileSync(path.join(folder, 'log'), LOG);
  fs.writeFileSync(path.join(folder, 'questions.csv'), QUESTIONS);
  const env = {
    D: folder,
    MODEL: `--model ${fixturePath('tiny-llama')} --threads 1 --max-tokens 4`,
    THINKTWICE_CACHE: path.join(folder, 'cache'),
  };
  return { folder, run: (line: string) => shell(line, env) };
}

describe('a limit on the size of files is named', () => {
  const TOO_LARGE = /error: Can't write (.*): it would pass the limit on the size of a file\..*\n$/;

  test.each([
    ['standard output', 'report $D/log --json > $D/out'],
    ['scores.svg', 'report $D/log --figures $D'],
    ['merged', 'report $D/log --merge $D/merged'],
    ['prepared', 'ask Hi $MODEL'],
  ])('for %s', async (file, command) => {
    const { folder, run } = setUp();
    const { code, stderr } = await run(`ulimit -f 1; thinktwice ${command}`);
    expect([code, TOO_LARGE.exec(stderr)?.[1]], stderr).toEqual([2, expect.stringContaining(file)]);
    expect(fs.readdirSync(folder, { recursive: true }).join()).not.toMatch(/\.tmp|-lock|merged|svg/);
  });

  test('for a log, which then resumes', async () => {
    const { run } = setUp();
    const evaluate = (out: string) =>
      `thinktwice eval built-in --limit 3 $MODEL --format runs --out $D/${out}`;
    const whole = await run(evaluate('whole'));
    const { code, stderr } = await run(`ulimit -f 2; ${evaluate('cut')}`);
    expect([code, TOO_LARGE.exec(stderr)?.[1]], stderr).toEqual([2, expect.stringMatching(/cut$/)]);
    expect(await run(evaluate('cut'))).toMatchObject({ code: 0, stdout: whole.stdout });
  });
});

test('a gzipped log is read, and is not appended to', async () => {
  const { folder, run } = setUp();
  const packed = gzipSync(LOG);
  fs.writeFileSync(path.join(folder, 'log.gz'), packed);
  expect(await run('thinktwice report $D/log.gz --format csv')).toMatchObject({ code: 0, stdout: TABLES });
  const stored = memoryStore();
  await stored.write('log', packed);
  await expect(scriptedStudy(design, { store: stored })).rejects.toThrow('log is compressed with gzip');
});

describe('a pipe', () => {
  test.each([
    'thinktwice report <(cat $D/log) --format csv',
    'gzip < $D/log | thinktwice report /dev/stdin --format csv',
    'mkfifo $D/fifo; cat $D/log > $D/fifo & thinktwice report $D/fifo --format csv',
  ])('gives a log: %s', async (line) => {
    expect(await setUp().run(line)).toMatchObject({ code: 0, stdout: TABLES });
  });

  test('gives questions from the socket that another program has for standard input', async () => {
    const child = startCli(['data', '/dev/stdin', '--json']);
    child.stdin.end(QUESTIONS);
    expect(JSON.parse((await outputOf(child)).stdout)).toMatchObject({
      question: 'What is 3 + 4?',
      answer: '7',
    });
  });

  test('gives questions and their responses at once', async () => {
    const line = `thinktwice grade <(cat $D/questions.csv) --responses <(echo '{"response": "7"}') --json`;
    expect(JSON.parse((await setUp().run(line)).stdout)).toMatchObject({ correct: true });
  });

  test('gives prompts to retrace, which looks at them twice', async () => {
    const flags = `--teacher http://127.0.0.1:9 --dry-run --json --out $D/traces --model ${fixturePath('tiny-llama')}`;
    const { stdout } = await setUp().run(`thinktwice retrace <(cat $D/questions.csv) ${flags}`);
    expect(JSON.parse(stdout)).toMatchObject({ requests: 1 });
  });

  test('that never ends is refused at the limit', async () => {
    const { code, stderr } = await setUp().run('yes | thinktwice data /dev/stdin');
    expect([code, stderr]).toEqual([2, expect.stringContaining('/dev/stdin gives more than 200 MB')]);
  });

  test.each(['cases $D/log --out', 'eval built-in $MODEL --out'])(
    'is refused as an output: %s',
    async (command) => {
      const { code, stderr } = await setUp().run(`mkfifo $D/fifo; thinktwice ${command} $D/fifo`);
      expect([code, stderr]).toEqual([
        2,
        expect.stringMatching(/Can't write .*fifo: it is not a regular file/),
      ]);
    },
  );
});
