import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { scratch } from '../io/hub-fixture.ts';
import { cli } from '../support/cli.ts';
import { completion, startFakeTeacher } from '../support/fake-teacher.ts';

const TINY = ['--model', 'tests/fixtures/tiny-llama', '--max-tokens', '6', '--threads', '1'];
const recordsOf = (file) =>
  readFileSync(file, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

function setUp() {
  const folder = scratch();
  const at = (name) => path.join(folder, name);
  writeFileSync(
    at('q.jsonl'),
    JSON.stringify({ question: 'Which is a fish?', choices: ['perch', 'heron'], answer: 'A' }),
  );
  async function run(args, code = 0) {
    const done = await cli(args, { THINKTWICE_CACHE: folder });
    expect(done.code, done.stderr).toBe(code);
    return done;
  }
  return { at, run };
}

/** The header of a job that began before `grading` and listed options existed. */
function asReleased({
  settings: {
    grading,
    prompts: { listed, ...prompts },
    ...settings
  },
  ...header
}) {
  expect([grading, listed]).toEqual(['forced', expect.any(String)]);
  return `${JSON.stringify({ ...header, settings: { ...settings, prompts } })}\n`;
}

test.each([
  ['eval', 'log', 'log'],
  ['pairs', 'pairs', 'pairs/pairs.jsonl'],
])(
  '%s resumes a released log with its own options and grading, under the same command',
  async (command, out, log) => {
    const { at, run } = setUp();
    const job = [command, at('q.jsonl'), ...TINY, '--out'];
    await run([...job, at(out), '--options', 'hidden', '--grading', 'forced']);
    const [header, ...records] = recordsOf(at(log));
    mkdirSync(path.dirname(at(`old/${log}`)), { recursive: true });
    writeFileSync(at(`old/${log}`), asReleased(header));
    expect((await run([...job, at(`old/${out}`)])).stderr).toContain('graded by a forced read-out');
    expect(recordsOf(at(`old/${log}`)).slice(1)).toEqual(records);
    expect((await run([...job, at(`old/${out}`), '--grading', 'text'], 2)).stderr).toContain(
      'settings.grading is "forced" there',
    );
  },
);

test('regrade keeps the original, counts the changes, and takes a judge by URL or as a model', async () => {
  const { at, run } = setUp();
  await run([
    'eval',
    at('q.jsonl'),
    ...TINY,
    '--out',
    at('log'),
    '--options',
    'hidden',
    '--grading',
    'forced',
  ]);
  const original = readFileSync(at('log'), 'utf8');
  expect((await run(['regrade', at('log'), '--out', at('new')])).stdout).toMatch(
    /^1 of 1 grades changed: 1 (right|wrong) → no answer\.\n$/,
  );

  const quote = recordsOf(at('log')).at(-1).outcome.phases[0].text;
  const server = await startFakeTeacher(() => completion({ quote, answer: 'A' }));
  onTestFinished(server.close);
  const judged = await run(['regrade', at('new'), '--out', at('judged'), '--judge', server.url, '--json']);
  expect(JSON.parse(judged.stdout)).toMatchObject({
    changed: 1,
    judged: 1,
    kinds: [{ from: 'no answer', to: 'right', runs: 1 }],
  });
  const { stdout } = await run(['report', at('log'), at('new'), at('judged'), '--table', 'overview']);
  for (const name of ['forced', 'by text', 'judged']) expect(stdout).toContain(`tiny-llama, ${name}`);

  await run([
    'regrade',
    at('log'),
    '--out',
    at('local'),
    '--judge',
    'tests/fixtures/tiny-llama',
    '--threads',
    '1',
  ]);
  expect(recordsOf(at('local'))[0].inputs.judge).toMatch(/^tiny-llama q8 \w+$/);

  symlinkSync(at('log'), at('link'));
  expect((await run(['regrade', at('log'), '--out', at('link')], 2)).stderr).toContain(
    'the log that is being read',
  );
  expect(readFileSync(at('log'), 'utf8')).toBe(original);
});

test("a judge's address without its scheme is not taken for a model", async () => {
  const { at, run } = setUp();
  const log = 'tests/fixtures/formats/evaluation.jsonl';
  const { stderr } = await run(['regrade', log, '--out', at('new'), '--judge', 'localhost:8080/v1'], 2);
  expect(stderr).toContain('Write it as http://localhost:8080/v1.');
});

test('regrade reads a released log', async () => {
  const { at, run } = setUp();
  const { stdout } = await run([
    'regrade',
    'tests/fixtures/formats/evaluation.jsonl',
    '--out',
    at('new'),
    '--json',
  ]);
  const runs = (file) => recordsOf(file).filter(({ outcome }) => outcome);
  expect(JSON.parse(stdout).graded).toBe(runs('tests/fixtures/formats/evaluation.jsonl').length);
  expect(runs(at('new')).filter(({ outcome }) => outcome.grade.source === 'forced')).toEqual([]);
});

test("ask sends a keyed question as typed, unless the user's own prompts say otherwise", async () => {
  const { at, run } = setUp();
  writeFileSync(at('prompts.json'), JSON.stringify({ number: 'Count: {question}' }));
  const ask = async (...flags) =>
    JSON.parse((await run(['ask', ...flags, ...TINY, '--json'])).stdout).promptIds;
  const [typed, keyed, own, expected] = await Promise.all([
    ask('Two and two?'),
    ask('Two and two?', '--answer', '4'),
    ask('Two and two?', '--answer', '4', '--prompts', at('prompts.json')),
    ask('Count: Two and two?'),
  ]);
  expect([keyed, own]).toEqual([typed, expected]);
});
