import { describe, expect, test, vi } from 'vitest';
import { readText } from '../../src/io/source.ts';
import * as sleeping from '../../src/io/sleep.ts';
import { baseUrlOf } from '../../src/retrace/teacher-client.ts';
import { completion, failure, partsFor } from '../support/fake-teacher.ts';
import { free, KEY, LOG, numbered, setUp } from './setup.ts';

const KEPT = ['kept', 'kept', 'kept', 'kept'];

test('the first request has a closed, strict schema, max_tokens, and the keys in its prompt', async () => {
  const job = await setUp();
  await job.run();
  const [{ body, headers, prompt }] = job.seen;
  const required = ['draft', 'critique', 'refined_answer'];
  expect(body).toMatchObject({ model: 'fake', max_tokens: 300, temperature: 0.7 });
  expect(body.response_format.json_schema).toMatchObject({
    strict: true,
    schema: { required, additionalProperties: false },
  });
  for (const key of required) expect(prompt).toContain(`"${key}"`);
  expect(headers.authorization).toBe(`Bearer ${KEY}`);
});

describe('dialects', () => {
  test('a reasoning model: only the named parameter changes, once', async () => {
    const job = await setUp(({ body }) => {
      const param = ['max_tokens', 'temperature'].find((name) => name in body);
      return param && failure(400, { message: 'Not supported with this model.', param });
    });
    await job.run({ concurrency: 4 });
    expect(await job.outcomes()).toEqual(KEPT);
    expect(job.seen).toHaveLength(6);
    expect(job.seen[1].body).toMatchObject({ max_completion_tokens: 300, temperature: 0.7 });
    expect(job.seen[5].body.response_format.type).toBe('json_schema');
  });

  test.each([400, 422, 500])(
    'a server without JSON modes, that says so in a bare body with %i',
    async (status) => {
      const job = await setUp(
        ({ body }) => body.response_format && { status, body: { detail: 'bad response_format' } },
      );
      await job.run();
      expect(job.seen.slice(0, 3).map(({ body }) => body.response_format?.type)).toEqual([
        'json_schema',
        'json_object',
        undefined,
      ]);
      expect(await job.outcomes()).toEqual(KEPT);
    },
  );
});

test.each([
  [
    'reasoning in a field of its own',
    completion(partsFor('x'), { message: { reasoning_content: '{"draft"' } }),
    'kept',
  ],
  ['a schema that is silently ignored', completion('Here is my answer, in prose.'), 'malformed'],
  ['null content', completion(null), 'malformed'],
  ['a cap spent on hidden reasoning', completion('', { finish: 'length' }), 'cut-off'],
  ['whole JSON at the cap', completion(partsFor('x'), { finish: 'length' }), 'cut-off'],
  ['a refusal field', completion(null, { message: { refusal: 'No.' } }), 'refusal'],
  ['a content filter', completion(partsFor('x'), { finish: 'content_filter' }), 'refusal'],
  ['a refusal in prose', completion("I'm sorry, but I can't help with that."), 'refusal'],
  [
    'a prompt over the context',
    failure(400, { code: 'context_length_exceeded', message: 'Lower max_tokens.' }),
    'request-refused',
  ],
  ['an unexplained refusal', failure(400, { message: 'No.' }), 'request-refused'],
])('%s touches one prompt only', async (_, answer, outcome) => {
  const job = await setUp(({ question }) => (question === 'Q1' ? answer : undefined));
  expect(await job.run()).toBe('finished');
  expect(await job.outcomes()).toEqual(['kept', outcome, 'kept', 'kept']);
  expect(job.seen).toHaveLength(4);
});

test('a long prompt that the server cut silently is rejected', async () => {
  const questions = [free('long '.repeat(6000), 'a'), free('fits '.repeat(1700), 'b')];
  const job = await setUp(({ question }) => completion(partsFor(question), { read: 2048 }), questions);
  await job.run();
  expect(await job.outcomes()).toEqual(['cut-off', 'kept']);
});

describe('passing failures', () => {
  test.each([
    ...[408, 409, 429, 500, 503].map((status) => [status, failure(status, { message: 'Later.' })]),
    ['a lost connection', 'drop'],
    ['a proxy page', { status: 502, body: '<h1>Bad gateway</h1>' }],
    ['an error under status 200', failure(200, { message: 'Upstream failed.' })],
  ])('%s is tried again', async (_, answer) => {
    const job = await setUp(({ number }) => (number <= 2 ? answer : undefined));
    await job.run();
    expect(await job.outcomes()).toEqual(KEPT);
    expect(job.seen).toHaveLength(6);
  });

  test('Retry-After is obeyed', async () => {
    const sleep = vi.spyOn(sleeping, 'sleep').mockResolvedValue();
    const job = await setUp(({ number }) =>
      number === 1 ? failure(429, {}, { 'retry-after': '7' }) : undefined,
    );
    await job.run();
    expect(sleep.mock.calls.map(([wait]) => wait)).toEqual([7000]);
    sleep.mockRestore();
  });

  test('a prompt that keeps failing stays open, and the rest go on', async () => {
    let isDown = true;
    const job = await setUp(({ question }) => (isDown && question === 'Q1' ? failure(503, {}) : undefined));
    expect(await job.run()).toBe('incomplete');
    expect(await job.entries()).toHaveLength(3);
    isDown = false;
    expect(await job.run()).toBe('finished');
    expect(await job.outcomes()).toEqual(KEPT);
  });

  test.each([500, 400])(
    'an outage with %i stops the job, and does not use up its prompts',
    async (status) => {
      const job = await setUp(
        ({ number }) => (number > 1 ? failure(status, { message: 'Broken.' }) : undefined),
        numbered(30),
      );
      await expect(job.run()).rejects.toThrow('Broken.');
      expect(await job.outcomes()).toEqual(status === 400 ? ['kept', 'request-refused'] : ['kept']);
    },
  );
});

describe('failures that end the job', () => {
  test.each([
    [failure(401, { message: `Wrong key ${KEY}` }), /rejected the key \(401 Wrong key \[key\]\)/],
    [failure(403, { message: 'Forbidden' }), /rejected the key/],
    [failure(429, { type: 'insufficient_quota', code: null, message: 'None left.' }), /no quota left/],
    [failure(404, { message: 'No such model.' }), /--teacher-model/],
    [{ body: '<html>A home page</html>' }, /no chat completion/],
  ])('%j costs one request and writes nothing', async (answer, message) => {
    const job = await setUp(() => answer);
    await expect(job.run({ concurrency: 4 })).rejects.toThrow(message);
    expect(job.seen).toHaveLength(1);
    expect(await job.store.open(LOG)).toBeUndefined();
  });

  test('a quota that ends midway keeps what was paid for', async () => {
    const empty = failure(429, { type: 'insufficient_quota' });
    const job = await setUp(({ number }) => (number > 6 ? empty : undefined), numbered(50));
    await expect(job.run({ concurrency: 4 })).rejects.toThrow('no quota');
    expect(await job.entries()).toHaveLength(6);
    expect(job.seen.length).toBeLessThan(20);
  });

  test('a server that is not running', async () => {
    const job = await setUp();
    job.server.close();
    await expect(job.run()).rejects.toThrow(/Can't reach/);
  });
});

test('a key that the server echoes reaches neither log nor notes', async () => {
  const answers = [
    failure(503, { message: KEY }),
    completion(KEY),
    failure(400, { message: `too long ${KEY}` }),
  ];
  const job = await setUp(({ number }) => answers[number - 1]);
  await job.run();
  const written = (await readText(await job.store.open(LOG))) + job.notes.join();
  expect(written.match(/\[key\]/g)).toHaveLength(3);
  expect(written).not.toContain(KEY);
});

test('addresses', () => {
  expect(baseUrlOf('http://127.0.0.1:8080/v1/chat/completions/')).toBe('http://127.0.0.1:8080/v1');
  expect(() => baseUrlOf('localhost:8080')).toThrow('http or https');
  expect(() => baseUrlOf('http://me:word@127.0.0.1/v1')).toThrow('no password');
});
