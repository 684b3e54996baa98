import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { open, readLogs, report } from '../../src/library/index.ts';
import { snapshotOf, unpackScene } from '../../src/share/snapshot.ts';
import { scratch } from '../io/hub-fixture.ts';
import { cli } from '../support/cli.ts';
import { fixturePath } from '../support/fixtures.ts';
import { refusal, serve, TINY, withLens, withoutLens } from './support.ts';

const KEY = 'key-of-the-tests';
const QUESTIONS = Array.from({ length: 6 }, (_, at) => ({
  question: `Is ${at} odd?`,
  choices: ['yes', 'no'],
  answer: 'AB'[at % 2],
}));

let at: (name: string) => string;
beforeEach(() => {
  const folder = scratch();
  at = (name) => path.join(folder, name);
  vi.stubEnv('THINKTWICE_CACHE', at('cache'));
});
afterEach(() => vi.unstubAllEnvs());

async function labOn({ url }, options = {}) {
  const lab = await open({ model: TINY, server: url, ...options });
  onTestFinished(lab.close);
  return lab;
}

async function runsIn(log: string) {
  const runs = [];
  for await (const run of (await readLogs(log))[0].runs()) runs.push(run);
  return runs;
}

test('plain vLLM gives the runs of our own engine, with belief and measured signals', async () => {
  const own = await open({ model: TINY, weights: 'f32', backend: 'wasm', threads: 1 });
  onTestFinished(own.close);
  const served = await labOn(await serve());
  const { question, ...key } = QUESTIONS[0];
  for (const settings of [
    { method: 'utd', tau: 0, window: 2, belief: true },
    { method: 'utd-wait', signal: 'p-true', tau: 0 },
  ]) {
    const options = { ...key, ...settings, maxTokens: 4 };
    const [a, b] = [await served.ask(question, options), await own.ask(question, options)];
    const figures = ({ phases }, near = (value) => value) =>
      phases.map(({ text, belief = [], readings = {} }) => [
        text,
        belief.flatMap(({ p }) => p).map(near),
        readings['p-true']?.map(({ value }) => near(value)),
      ]);
    expect(figures(a)).toEqual(figures(b, (value) => expect.closeTo(value, 3)));
  }
});

test('no run, log, calibration, table or link has an entropy, and what a server lacks is refused by name', async () => {
  const lab = await labOn(await serve());
  const run = await lab.ask('Why?', { method: 'utd', maxTokens: 2, window: 1 });
  expect(JSON.stringify(run)).not.toContain('entropy');
  const scene = { ...run, runs: [run], signals: ['surprisal', 'entropy', 'margin'] };
  expect(unpackScene(snapshotOf(scene)).signals).toEqual(['surprisal', 'margin']);

  const out = at('log.jsonl');
  const { tables } = await lab.evaluate(QUESTIONS, {
    method: ['vanilla', 'always', 'vote'],
    signals: ['agreement'],
    samples: 2,
    maxTokens: 2,
    out,
    table: 'signals',
  });
  expect(tables[0].rows.map((row) => row.Signal)).toEqual([
    'surprisal',
    'margin',
    'agreement',
    'draft length',
  ]);
  expect(readFileSync(out, 'utf8')).not.toContain('entropy');
  await expect(report(out, { signal: 'entropy', tau: 1 })).rejects.toThrow(/entropy/);
  await (await report(out)).export(at('tidy'));
  const [names, first] = readFileSync(at('tidy/tokens.csv'), 'utf8')
    .split(/\r?\n/)
    .map((line) => line.split(',').slice(-5));
  expect([names[1], first[1]]).toEqual(['entropy', '']);

  await expect(lab.ask('Why?', { signal: 'entropy' })).rejects.toThrow(/entropy can’t be measured/);
  await expect(lab.ask('Why?', { method: 'steer' })).rejects.toThrow(/vllm-lens/);
});

test('with vllm-lens a pair steers as on our own engine, at every position or not at all', async () => {
  const own = await open({ model: TINY, weights: 'f32', backend: 'wasm', threads: 1 });
  onTestFinished(own.close);
  const served = await labOn(await serve(withLens));
  const options = {
    method: 'steer',
    source: 'pair',
    layers: [1, 2],
    alpha: 2,
    maxTokens: 3,
    prompts: { reflect: '{question} {answer}' },
  };
  const surprisals = async (lab) =>
    (await lab.ask('Why?', options)).phases.at(-1).tokens.map(({ surprisal }) => surprisal);
  expect(await surprisals(served)).toEqual((await surprisals(own)).map((value) => expect.closeTo(value, 2)));
  await expect(served.ask('Why?', { ...options, positions: 'response' })).rejects.toThrow(
    /only some positions/,
  );
});

test('an adapter runs only where the server has it', async () => {
  const [server, adapter] = [await serve(), fixturePath('tiny-adapter-patterns')];
  await expect(labOn(server, { adapter })).rejects.toThrow(/--lora-modules tiny-adapter-patterns=PATH/);
  server.behaviour.adapters = ['tiny-adapter-patterns'];
  expect((await labOn(server, { adapter })).engine.info.server.model).toBe('tiny-adapter-patterns');
});

test('a server that stays down ends the job, whose log resumes with every run once and holds no key', async () => {
  let answered = 0;
  const server = await serve(withoutLens, { key: KEY });
  await expect(labOn(server)).rejects.toThrow(/rejected the key.*VLLM_API_KEY/);
  server.behaviour.fault = (body) =>
    body.stop_token_ids && ++answered > 5 ? refusal(500, `down for ${KEY}`) : undefined;
  const out = at('log.jsonl');
  writeFileSync(at('questions.json'), JSON.stringify(QUESTIONS));
  const flags = ['--model', TINY, '--server', `${server.url}/v1`, '--server-wait', '0', '--concurrency', '2'];
  const job = ['eval', at('questions.json'), '--method', 'vanilla,wait', '--max-tokens', '2', '--out', out];
  const { code, stderr } = await cli([...job, ...flags], { VLLM_API_KEY: KEY });
  expect([code, stderr]).toEqual([2, expect.stringMatching(/500 down for \[key\].*resumes from its log/)]);
  expect((await runsIn(out)).length).toBeGreaterThan(0);

  vi.stubEnv('VLLM_API_KEY', KEY);
  server.behaviour.fault = undefined;
  await (
    await labOn(server)
  ).evaluate(at('questions.json'), { method: ['vanilla', 'wait'], maxTokens: 2, out });
  const log = readFileSync(out, 'utf8');
  expect(log.match(/"type":"run"/g)).toHaveLength(12);
  expect((await runsIn(out)).map(({ error }) => error)).toEqual(Array(12).fill(undefined));
  expect((await readLogs(out))[0].model.server).toEqual({
    model: 'lab/tiny-llama',
    version: '0.32.0',
    can: [],
  });
  expect(log + stderr).not.toContain(KEY);
  expect(log).not.toContain('127.0.0.1');
});

test.each([
  [{ server: 'gpu:8000' }, /--server takes an http or https address/],
  [{ server: 'http://me:secret@127.0.0.1' }, /Put the key in VLLM_API_KEY/],
  [{ serverWait: 5 }, /need --server/],
])('%o is refused', (options, message) => expect(open({ model: TINY, ...options })).rejects.toThrow(message));
