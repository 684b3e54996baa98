import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { fileSource } from '../../src/io/disk-store.ts';
import { readControlVector } from '../../src/steering/control-vector-file.ts';
import { openTriggerFile } from '../../src/steering/trigger/file.ts';
import { norm, roundToF16 } from '../../src/steering/vectors.ts';
import { cli } from '../support/cli.ts';
import { fixturePath } from '../support/fixtures.ts';

const folder = await mkdtemp(path.join(tmpdir(), 'trigger-'));
const at = (name: string) => path.join(folder, name);
const run = (...args: string[]) => cli(args, { THINKTWICE_CACHE: at('cache') });
afterAll(() => rm(folder, { recursive: true }));

const model = ['--model', fixturePath('tiny-llama'), '--max-tokens', '4'];
const encoder = ['--encoder', fixturePath('tiny-bert')];
const trigger = ['--trigger', at('t.safetensors')];
let outputs: Record<string, number>[];

beforeAll(async () => {
  // Forced to answer, the model always picks the same of two options, and each is the key half of the time.
  const rows = [...'abcdefghijklmnopqrstuvwx'].map(
    (letter, row) => `Is it ${letter}?,yes,no,${'AB'[row % 2]}`,
  );
  await writeFile(at('q.csv'), ['question,A,B,answer', ...rows].join('\n'));
  outputs = [];
  for (const args of [
    ['pairs', at('q.csv'), '--out', at('pairs'), '--grading', 'forced', ...model],
    ['train', 'trigger', at('pairs'), '--out', at('t.safetensors'), ...encoder],
  ]) {
    const { code, stdout, stderr } = await run(...args, '--json');
    expect(code, stderr).toBe(0);
    outputs.push(JSON.parse(stdout));
  }
});

test('a file of questions becomes a trigger, whose Δ steers an answer and is exported', async () => {
  const [tally, card] = outputs;
  expect([card.transitions, card.trained + card.heldOut]).toEqual([tally.transitions, tally.usable]);
  const shared = [...trigger, ...encoder, '--layer', '1', '--alpha', '2'];
  const [asked, ...exported] = await Promise.all([
    run('ask', 'Is it new?', '--method', 'steer', '--json', ...model, ...shared),
    run('export-vector', 'Is it new?', '--out', at('own.gguf'), ...shared),
    run('export-vector', '--out', at('mean.gguf'), ...shared),
  ]);
  for (const { code, stderr } of [asked, ...exported]) expect(code, stderr).toBe(0);
  const direction = async (name: string) =>
    (await readControlVector(await fileSource(at(name)))).directions.get(1)!;
  expect(JSON.parse(asked.stdout).steering).toMatchObject({
    source: 'trigger',
    chargedTokens: 0,
    norm: norm(await direction('own.gguf')),
  });
  const { mean } = await openTriggerFile(await fileSource(at('t.safetensors')));
  expect(await direction('mean.gguf')).toEqual(roundToF16(mean[1]).map((value) => 2 * value));
  expect(await direction('own.gguf')).not.toEqual(await direction('mean.gguf'));
});

test('an output never replaces another kind of file, and a missing encoder is named', async () => {
  const before = await readFile(at('q.csv'));
  const [clobber, lost] = await Promise.all([
    run('train', 'trigger', at('pairs'), '--out', at('q.csv'), ...encoder),
    run('ask', 'Why?', '--method', 'steer', ...model, ...trigger),
  ]);
  expect(clobber).toMatchObject({ code: 2, stderr: expect.stringContaining('is not a trigger') });
  expect(lost).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('tiny-bert. Name that folder with --encoder'),
  });
  expect(await readFile(at('q.csv'))).toEqual(before);
});
