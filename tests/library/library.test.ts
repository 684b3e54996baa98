import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import path from 'node:path';
import { afterAll, describe, expect, test, vi } from 'vitest';
import { open, readLogs, report, RunError, UserError } from '../../src/library/index.ts';
import { cli } from '../support/cli.ts';
import { fixturePath } from '../support/fixtures.ts';

const folder = mkdtempSync(path.join(tmpdir(), 'library-'));
const at = (name: string) => path.join(folder, name);
vi.stubEnv('THINKTWICE_CACHE', at('cache'));

const MODEL = { model: fixturePath('tiny-llama'), weights: 'f32', threads: 1 } as const;
const MODEL_FLAGS = ['--model', MODEL.model, '--weights', 'f32', '--threads', '1'];
const ROWS = ['red', 'green', 'blue', 'grey'].map((colour, index) => ({
  question: `Is it ${colour}?`,
  choices: ['tea', 'milk'],
  answer: 'AB'[index % 2],
}));
/** The tiny model's replies state no answer, and a forced one gives the tables something to count. */
const SHORT = { maxTokens: 3, grading: 'forced' };

const lab = await open(MODEL);
afterAll(async () => {
  await lab.close();
  rmSync(folder, { recursive: true });
});

async function all<T>(items: AsyncIterable<T>) {
  const found: T[] = [];
  for await (const item of items) found.push(item);
  return found;
}

async function refusal(call: Promise<unknown>) {
  const error = await call.then(
    () => expect.unreachable(),
    (error) => error,
  );
  expect(error, error.stack).toBeInstanceOf(UserError);
  return `${error.code}: ${error.message}`;
}

describe('ask', () => {
  test('gives what ask --json prints', async () => {
    const options = { method: 'utd', signal: 'entropy', tau: 0.1, window: 2, maxTokens: 6 };
    const run = await lab.ask('Which?', { ...options, choices: ['tea', 'milk'], answer: 'B' });
    const flags =
      '--method utd --signal entropy --tau 0.1 --window 2 --max-tokens 6 --choice tea --choice milk';
    const { stdout } = await cli([
      'ask',
      'Which?',
      ...MODEL_FLAGS,
      ...flags.split(' '),
      '--answer',
      'B',
      '--json',
    ]);
    expect(run).toStrictEqual(JSON.parse(stdout));
    expect([run.phases.length, run.question.answer]).toEqual([3, 1]);
  });

  test('takes a number as an index beside choices, unless it could be an option too', async () => {
    const keyOf = async (options) => (await lab.ask('Q', { maxTokens: 1, ...options })).question.answer;
    expect(await keyOf({ choices: ['tea', 'milk'], answer: 0 })).toBe(0);
    expect(await keyOf({ answer: 0 })).toBe('0');
    expect(await keyOf({ choices: ['1', '2', '3'], answer: '2' })).toBe(1);
    expect(await refusal(keyOf({ choices: ['1', '2', '3'], answer: 2 }))).toMatch(/another option's text/);
    expect(await refusal(keyOf({ choices: ['tea', 'milk'], answer: 2 }))).toMatch(/from 0 to 1/);
  });

  test('streams the run, and calibrates a missing τ with progress and notes', async () => {
    const [onUpdate, onProgress, onNote] = [vi.fn(), vi.fn(), vi.fn()];
    const run = await lab.ask('Why?', { method: 'utd', maxTokens: 2, onUpdate, onProgress, onNote });
    expect(onUpdate.mock.lastCall[0]).toMatchObject({ settings: run.settings, phases: run.phases });
    expect(onProgress).toHaveBeenLastCalledWith({
      label: 'Calibrating τ',
      unit: 'items',
      done: 40,
      total: 40,
    });
    expect(onNote.mock.lastCall[0]).toContain(`Using τ = ${run.settings.tau}`);
  });

  test('changing a run changes no later one', async () => {
    const options = { maxTokens: 2, answer: 7, prompts: { open: 'Tell me: {question}' } };
    const run = await lab.ask('Why?', options);
    const copy = structuredClone(run);
    run.model.name = run.grade.source = run.settings.prompts.open = run.phases[0].tokens[0].text = 'changed';
    expect(await lab.ask('Why?', options)).toEqual(copy);
  });

  test('a run that fails rejects with its code and the run', async () => {
    const error = await lab.ask('why '.repeat(lab.engine.info.contextLength)).catch((error) => error);
    expect(error).toBeInstanceOf(RunError);
    expect(error).toMatchObject({ code: 'context-full', run: { error: { code: 'context-full' } } });
  });

  test.each(['signal', 'abortSignal'])('an abort through %s rejects with its reason', async (name) => {
    const stop = new AbortController();
    const reason = new Error('enough');
    const asked = lab.ask(`Why ${name}?`, { [name]: stop.signal, onUpdate: () => stop.abort(reason) });
    await expect(asked).rejects.toBe(reason);
  });
});

test("the engine scores a reply's tokens as they were generated", async () => {
  const { promptIds: ids, phases } = await lab.ask('Why?', { maxTokens: 3 });
  expect(ids).toEqual(lab.engine.chat.prompt([{ role: 'user', content: 'Why?' }]));
  const { tokens } = phases[0];
  const [logps] = await lab.engine.score({ ids }, [tokens.map(({ id }) => id)]);
  expect(logps).toEqual(tokens.map(({ surprisal }) => expect.closeTo(-surprisal, 4)));
  expect(await all(lab.engine.generate({ ids }, { maxTokens: 3 }))).toMatchObject(
    tokens.map(({ id }) => ({ id })),
  );
});

test.each([
  [() => open({ modle: 'x' }), /open\(\) has no option "modle". It has adapter, backend/],
  [() => open('SmolLM2'), /option of open\(\) is not valid/],
  [() => open({ ...MODEL, weights: 'f16' }), /weights: .*"f32"/],
  [() => open({ model: './absent' }), /^model-not-found/],
  [() => open({ ...MODEL, judgeModel: 'x' }), /needs --judge/],
  [() => lab.ask('Q', { max_tokens: 3 }), /no option "max_tokens".*maxTokens/],
  [() => lab.ask('Q', { maxTokens: '3' }), /maxTokens: .*expected number/],
  [() => lab.ask('Q', { method: 'guess' }), /vanilla/],
  [() => lab.ask('Q', { signal: 'doubt' }), /entropy/],
  [() => lab.ask('Q', { prompts: { unheard: 'x' } }), /No prompt is named "unheard"/],
  [() => lab.ask('Q', { layer: 99 }), /Layer 99 is out of range/],
  [() => lab.ask({ question: 'Q' }), /The question is not valid/],
  [() => lab.evaluate(ROWS), /"out"/],
  [() => lab.evaluate(ROWS, { out: at('no'), method: ['wait', 'guess'] }), /vanilla/],
  [() => lab.evaluate(ROWS, { out: at('no'), shard: { index: 3, count: 2 } }), /shard/],
  [() => lab.evaluate([], { out: at('no') }), /questions/],
  [() => lab.evaluate(ROWS[0], { out: at('no') }), /array of rows/],
  [() => lab.sweep(ROWS, { out: at('no'), layer: ['100%'] }), /layer/],
  [() => lab.sweep(ROWS, { out: at('no'), layer: 1, tau: [1, 2] }), /not both/],
  [() => lab.engine.score([1, 2], [[3]]), /The context is not valid/],
  [() => lab.engine.score({ ids: [1] }, [3]), /continuations/],
  [() => all(lab.engine.generate({ ids: [1] }, {})), /maxTokens/],
  [() => readLogs([]), /at least one/],
  [() => readLogs(at('absent.jsonl')), /absent.jsonl/],
  [() => report(at('absent.jsonl'), { table: 'nothing' }), /table/],
])('%s is refused', async (call, cause) => {
  expect(await refusal(call())).toMatch(cause);
  expect(existsSync(at('no'))).toBe(false);
});

describe('evaluating', () => {
  const options = { ...SHORT, method: ['vanilla', 'wait'] };

  test('an array gives the log that eval makes of the same rows, and the report that it prints', async () => {
    writeFileSync(at('rows.json'), JSON.stringify(ROWS));
    const out = at('methods.jsonl');
    const result = await lab.evaluate(ROWS, { ...options, out });
    const flags = '--method vanilla,wait --max-tokens 3 --grading forced'.split(' ');
    const { stdout, stderr } = await cli([
      'eval',
      at('rows.json'),
      '--out',
      out,
      ...MODEL_FLAGS,
      ...flags,
      '--json',
    ]);
    expect(stderr).toContain('8 of 8 steps are done');
    const rowsOf = (tables) => tables.map(({ id, rows }) => ({ id, rows }));
    expect(rowsOf(result.tables)).toEqual(rowsOf(JSON.parse(stdout).tables));
    expect(result.tables[0].counts).toEqual({ done: 8, failed: 0, planned: 8 });
  });

  test('an abort keeps what is finished, and the same call resumes', async () => {
    const stop = new AbortController();
    const job = { ...options, out: at('stopped.jsonl'), concurrency: 1 };
    const onProgress = ({ done }) => done === 3 && stop.abort();
    await expect(lab.evaluate(ROWS, { ...job, signal: stop.signal, onProgress })).rejects.toMatchObject({
      name: 'AbortError',
    });
    const onNote = vi.fn();
    const { tables } = await lab.evaluate(ROWS, { ...job, onNote });
    expect(onNote).toHaveBeenCalledWith(expect.stringContaining('3 of 8 steps are done'));
    expect(tables[0].counts.done).toBe(8);
  });

  test('plain strings are questions, and the questions of a run can be evaluated again', async () => {
    await lab.evaluate(['Why?', 'How?'], { maxTokens: 1, out: at('strings.jsonl') });
    const { question } = await lab.ask('Which?', { maxTokens: 1, choices: ['2', '1', '0'], answer: 'A' });
    await lab.evaluate([question], { maxTokens: 1, out: at('again.jsonl') });
    const logs = await readLogs([at('strings.jsonl'), at('again.jsonl')]);
    const [strings, again] = await Promise.all(logs.map((log) => all(log.runs())));
    expect(strings.map((run) => run.question.question)).toEqual(['Why?', 'How?']);
    expect(again[0].question).toEqual(question);
  });

  test('sweeps cover thresholds, or layers and strengths', async () => {
    const thresholds = await lab.sweep(ROWS, {
      ...SHORT,
      out: at('tau.jsonl'),
      window: [1, 2],
      tau: [0, 99],
    });
    expect(thresholds.tables.find(({ id }) => id === 'thresholds').rows).toHaveLength(4);
    await lab.sweep(ROWS, { ...SHORT, out: at('grid.jsonl'), method: 'steer', layer: [0, '50%'], alpha: 2 });
    expect((await readLogs(at('grid.jsonl')))[0].arms).toEqual(['steer layer 0 α 2', 'steer layer 2 α 2']);
  });

  test('shards read as one log, whose runs have their texts, and report as the command does', async () => {
    const files = [at('1.jsonl'), at('2.jsonl')];
    await Promise.all(
      files.map((out, at) => lab.evaluate(ROWS, { ...options, out, shard: { index: at + 1, count: 2 } })),
    );
    const stop = new AbortController();
    const onProgress = vi.fn();
    const [log, ...others] = await readLogs(files, { signal: stop.signal, onProgress });
    stop.abort();
    expect(onProgress.mock.lastCall[0].done).toBe(onProgress.mock.lastCall[0].total);
    expect([log.files, log.dataset.questions, others]).toEqual([files, 4, []]);
    const runs = await all(log.runs());
    expect(runs.map(({ question, arm }) => `${question.id} ${arm}`)).toEqual(
      [1, 2, 3, 4].flatMap((id) => [`${id} vanilla`, `${id} wait`]),
    );
    const asked = await lab.ask(ROWS[0].question, { ...SHORT, method: 'wait', choices: ROWS[0].choices });
    expect(runs[1].phases.map(({ text }) => text)).toEqual(asked.phases.map(({ text }) => text));
    await expect(report(files, { signal: stop.signal })).rejects.toBe(stop.signal.reason);

    const result = await report(files);
    expect(result.format('markdown')).toBe((await cli(['report', ...files, '--format', 'markdown'])).stdout);
    expect(() => result.format('html')).toThrow(/format is not valid/);
    await result.writeFigures(at('figures'));
    const [{ id, svg }] = result.figures();
    expect(readFileSync(at(`figures/${id}.svg`), 'utf8')).toBe(`${svg}\n`);
    await result.export(at('tidy'));
    expect(readdirSync(at('tidy'))).toEqual(['runs.csv', 'runs.parquet', 'tokens.csv', 'tokens.parquet']);
    await result.merge(at('merged.jsonl'));
    expect(await all((await readLogs(at('merged.jsonl')))[0].runs())).toEqual(runs);
  });
});

test('closing ends the calls under way, frees their log, and refuses later ones', async () => {
  const own = await open(MODEL);
  const job = { ...SHORT, out: at('closed.jsonl'), concurrency: 1 };
  const evaluation = own.evaluate(ROWS, { ...job, onProgress: ({ done }) => done === 1 && own.close() });
  expect(await refusal(evaluation)).toMatch(/lab is closed/);
  await own.close();
  for (const call of [
    () => own.ask('Why?'),
    () => own.sweep(ROWS, job),
    () => own.engine.score({ ids: [1] }, [[2]]),
  ])
    expect(await refusal(call())).toMatch(/lab is closed/);
  expect((await lab.evaluate(ROWS, job)).tables[0].counts.done).toBe(4);
});

test.each(['vector', 'probe', 'trigger', 'prompts', 'shotsFrom'])(
  '%s may be a path under ~',
  async (name) => {
    const asking = lab.ask('Why?', { [name]: '~/no-such-file.json' });
    await expect(asking).rejects.toThrow(path.join(homedir(), 'no-such-file.json'));
  },
);

test('an abort stops a load', async () => {
  const signal = AbortSignal.abort();
  await expect(open({ ...MODEL, signal })).rejects.toBe(signal.reason);
});
