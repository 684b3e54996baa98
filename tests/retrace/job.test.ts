import { expect, test } from 'vitest';
import { estimateTraces } from '../../src/retrace/worklist.ts';
import { readText } from '../../src/io/source.ts';
import { completion, failure, partsFor } from '../support/fake-teacher.ts';
import { free, LOG, numbered, planOf, setUp } from './setup.ts';

const askedOnce = ({ seen }, count) => {
  expect(seen).toHaveLength(count);
  expect(new Set(seen.map(({ question }) => question)).size).toBe(count);
};

test('exactly --concurrency requests are in flight', async () => {
  let waiting = [];
  const batches = [];
  const job = await setUp(async ({ number }) => {
    if (number === 1) return;
    await new Promise((release) => {
      if (waiting.push(release) !== 3) return;
      setTimeout(() => {
        batches.push(waiting.length);
        for (const next of waiting) next();
        waiting = [];
      }, 20);
    });
  }, numbered(10));
  await job.run({ concurrency: 3 });
  expect(batches).toEqual([3, 3, 3]);
});

test('a capped job resumes past a torn line, and pays for no trace or reject twice', async () => {
  const job = await setUp(({ number }) => (number === 2 ? completion('?') : undefined), numbered(12));
  expect(await job.run({ maxRequests: 5, concurrency: 4 })).toBe('capped');
  expect(await job.entries()).toHaveLength(5);
  await (await job.store.append(LOG)).append(new TextEncoder().encode('{"id":"Q'));
  expect(await job.run({ maxRequests: 7, concurrency: 4 })).toBe('finished');
  expect(await job.run()).toBe('finished');
  askedOnce(job, 12);
  expect(await job.entries()).toHaveLength(12);
  expect(job.notes.join()).toContain('unfinished record of 8 bytes');
});

test('retries count towards the cap', async () => {
  const job = await setUp(() => failure(503, {}));
  expect(await job.run({ maxRequests: 2 })).toBe('capped');
  expect(job.seen).toHaveLength(2);
});

test.each([
  ['keeps a reply that is under way', undefined, 60_000, 2],
  ['gives up one that never comes', new Promise(() => {}), 1, 1],
])('a stop %s', async (_, answer, graceMs, kept) => {
  const stop = new AbortController();
  const job = await setUp(({ number }) => (number === 2 ? (stop.abort(), answer) : undefined));
  expect(await job.run({ signal: stop.signal, graceMs })).toBe('stopped');
  expect(await job.entries()).toHaveLength(kept);
});

test('a larger --limit adds to a log, and shards cover the prompts between them', async () => {
  const job = await setUp(undefined, numbered(20));
  await job.run({ plan: { limit: 4 } });
  await job.run({ plan: { limit: 9 } });
  askedOnce(job, 9);
  for (const index of [1, 2]) await job.run({ plan: { shard: { index, count: 2 } } });
  askedOnce(job, 20);
});

test('shards that were joined end to end resume as one log', async () => {
  const job = await setUp(undefined, numbered(9));
  const shards = [];
  for (const index of [1, 2]) {
    await job.run({ plan: { shard: { index, count: 3 } } });
    shards.push(await readText(await job.store.open(LOG)));
    await job.store.remove(LOG);
  }
  await job.store.write(LOG, new TextEncoder().encode(shards.join('')));
  expect(await job.run()).toBe('finished');
  askedOnce(job, 9);
  expect(await job.entries()).toHaveLength(9);
});

test('other settings or prompts are refused by name', async () => {
  const job = await setUp();
  await job.run();
  await expect(job.run({ plan: { soundShare: 0.5 } })).rejects.toThrow('soundShare is 0 there and 0.5 now');
  await expect(job.run({ questions: numbered(5) })).rejects.toThrow(/another job: prompts/);
});

test('a repeated question costs nothing, across runs too; a repeated id or trace is told apart', async () => {
  const questions = [free('Why?', 'a'), free('How?', 'a'), free(' WHY? '), free('When?')];
  const job = await setUp(({ question }) => completion(partsFor(question.replace('When', 'How'))), questions);
  await job.run({ maxRequests: 1 });
  await job.run();
  expect(await job.outcomes()).toEqual(['kept', 'kept', 'duplicate', 'duplicate']);
  askedOnce(job, 3);
});

test('the shares of sound drafts and of validation', async () => {
  const job = await setUp(undefined, numbered(100));
  await job.run({ concurrency: 8, plan: { soundShare: 0.3, validationShare: 0.7 } });
  const entries = await job.entries();
  const sound = entries.filter((entry) => entry.sound).map(({ question }) => question);
  const askedSound = job.seen
    .filter(({ prompt }) => prompt.includes('fully correct'))
    .map(({ question }) => question);
  expect(sound.sort()).toEqual(askedSound.sort());
  expect(Math.abs(sound.length - 30)).toBeLessThan(14);
  expect(Math.abs(entries.filter(({ split }) => split === 'validation').length - 70)).toBeLessThan(14);
});

test('an estimate covers what is left, and learns from the log', async () => {
  const job = await setUp(undefined, numbered(10));
  const chat = { encode: () => [1, 2, 3] };
  const estimate = async () => estimateTraces(job.store, LOG, await planOf(numbered(10)), { chat });
  expect(await estimate()).toMatchObject({ requests: 10, inputTokens: 30, outputTokens: 3000 });
  expect(await job.store.open(LOG)).toBeUndefined();
  await job.run({ maxRequests: 4 });
  expect(await estimate()).toMatchObject({
    finished: 4,
    requests: 6,
    outputTokens: 300,
    mostOutputTokens: 1800,
  });
});

test('only a flawed draft of a question with a key and visible options is told what to pick', async () => {
  const choices = ['neon', 'argon', 'xenon'];
  const questions = numbered(20).map((question) => ({ ...question, kind: 'choice', choices, answer: 1 }));
  async function endings(plan, asked = questions) {
    const job = await setUp(undefined, asked);
    await job.run({ plan });
    return job.seen.map(({ prompt }) => prompt.split('</request>')[1]);
  }
  const picked = (await endings()).map((text) => text.match(/"\w+"/g).join(' '));
  expect(new Set(picked)).toEqual(new Set(['"neon" "argon"', '"xenon" "argon"']));
  const blind = { flawed: '{question}</request>', sound: '{question}</request>' };
  for (const plan of [{ soundShare: 1 }, { options: 'hidden' }, { metaPrompt: blind }])
    expect(new Set(await endings(plan))).toEqual(new Set(['']));
  expect(await endings({}, [{ ...questions[0], answer: null }, free('Why?')])).toEqual(['', '']);
});
