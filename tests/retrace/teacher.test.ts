import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { readText } from '../../src/io/source.ts';
import { baseUrlOf, TIMEOUT_MS } from '../../src/io/chat-server/transport.ts';
import { onlyModelOf, openChatServer } from '../../src/io/chat-server/client.ts';
import { completion, failure, partsFor } from '../support/fake-teacher.ts';
import { free, KEY, LOG, numbered, setUp } from './setup.ts';

const KEPT = ['kept', 'kept', 'kept', 'kept'];

const choice = (fields, more = {}) => ({
  body: { choices: [{ message: { content: '{"draft":"The ar' }, ...fields }], ...more },
});

/** In the form of Gemini's 429, whose message is the same for every limit. */
function geminiLimit(quotaIds, { limit = 15, wait = true } = {}) {
  const message =
    `You exceeded your current quota. ${'See the documentation. '.repeat(20)}` +
    `limit: ${limit}${wait ? '\nPlease retry in 41.25s.' : ''}`;
  const details = [
    { violations: quotaIds.map((quotaId) => ({ quotaId })) },
    ...(wait ? [{ retryDelay: '41s' }] : []),
  ];
  return { status: 429, body: [{ error: { code: 429, message, status: 'RESOURCE_EXHAUSTED', details } }] };
}
const [MINUTE, DAY] = ['RequestsPerMinutePerProject', 'RequestsPerDayPerProject'];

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
  [
    'the same under status 200',
    failure(200, { code: 400, message: 'Over the context length.' }),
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
    ['an error in the choice', choice({ finish_reason: 'error', error: { code: 502, message: 'Gone.' } })],
    ['an error beside the choice', choice({ finish_reason: null }, { error: 'Gone.' })],
    ['an error in a list', { body: [{ error: { code: 503, message: 'Overloaded.' } }] }],
    ['an error as the body', { body: { object: 'error', code: 500, message: 'The engine died.' } }],
    ...['error', 'abort', 'insufficient_system_resource'].map((finish) => [
      finish,
      choice({ finish_reason: finish }),
    ]),
    ["the provider's own finish", choice({ finish_reason: 'stop', native_finish_reason: 'network_error' })],
    ['an empty choice that never finished', choice({ message: { content: '' }, finish_reason: null })],
    [
      'no tokens',
      choice({ message: {}, finish_reason: 'stop' }, { usage: { prompt_tokens: 0, completion_tokens: 0 } }),
    ],
    ['no choices', { body: { choices: null } }],
    ['a blank body', { body: '\n \n' }],
    ["Gemini's limit per minute", geminiLimit([MINUTE], { wait: false })],
  ])('%s is tried again', async (_, answer) => {
    const job = await setUp(({ number }) => (number <= 2 ? answer : undefined));
    await job.run();
    expect(await job.outcomes()).toEqual(KEPT);
    expect(job.seen).toHaveLength(6);
  });

  test.each([
    [failure(429, {}, { 'retry-after': '7' }), 7000],
    [geminiLimit([MINUTE]), 41_250],
    [{ status: 429, body: geminiLimit([MINUTE]).body[0] }, 41_250],
    [failure(429, { message: 'You exceeded your current quota.', details: [{ retryDelay: '2s' }] }), 2000],
    [failure(429, { message: 'Over the tokens per day. Try again in 1m2.5s.' }), 62_500],
  ])('the wait that the server asks for is obeyed (%#)', async (answer, milliseconds) => {
    const { setTimeout } = globalThis;
    const timer = vi
      .spyOn(globalThis, 'setTimeout')
      .mockImplementation((run, wait, ...rest) => setTimeout(run, wait === milliseconds ? 0 : wait, ...rest));
    onTestFinished(() => timer.mockRestore());
    const job = await setUp(({ number }) => (number === 1 ? answer : undefined));
    await job.run();
    expect(timer.mock.calls.filter(([, wait]) => wait === milliseconds)).toHaveLength(1);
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
    [failure(429, { message: 'You exceeded your current quota.' }), /no quota left/],
    [failure(200, { code: 402, message: 'Pay first.' }), /no quota left/],
    [geminiLimit([MINUTE, DAY]), /no quota left for today/],
    [geminiLimit([MINUTE], { limit: 0 }), /no quota left/],
    [failure(429, { message: 'Over the limit free-models-per-day.' }), /for today/],
    [failure(404, { message: 'No such model.' }), /--teacher-model/],
    [{ body: '<html>A home page</html>' }, /no chat completion/],
  ])('failure %# costs one request and writes nothing', async (answer, message) => {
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

describe('in another role', () => {
  const role = 'judge';
  const { signal } = new AbortController();
  const ask = (url, options = {}) =>
    openChatServer({ url, model: 'fake', temperature: 0, maxTokens: 9, delaysMs: [], role, ...options }).ask(
      'Which?',
      {
        stop: signal,
        drop: signal,
      },
    );

  test("the reply's schema is the caller's", async () => {
    const { server, seen } = await setUp();
    const schema = { name: 'reading', schema: { type: 'object' } };
    await ask(server.url, { schema });
    expect(seen.map(({ body }) => body.response_format)).toEqual([
      { type: 'json_schema', json_schema: { ...schema, strict: true } },
    ]);
  });

  test.each([
    [failure(401, {}), /^The judge rejected the key.*Set OPENAI_API_KEY to/],
    [failure(404, {}), /Check --judge-model, and --judge,/],
    [failure(402, {}), /^The judge's account/],
    [failure(503, {}), /^The judge is busy/],
    [failure(400, {}), /^The judge refused/],
    [{ body: 'Welcome' }, /Check --judge\.$/],
  ])('messages name the role and its flags (%#)', async (answer, message) => {
    await expect(ask((await setUp(() => answer)).server.url)).rejects.toThrow(message);
  });

  test('and so do those about the address and the model', async () => {
    const { server } = await setUp();
    await expect(onlyModelOf({ url: 'localhost', role })).rejects.toThrow(/^--judge takes/);
    await expect(onlyModelOf({ url: `${server.url}/x`, role })).rejects.toThrow(/^--judge-model is not set/);
    expect(await onlyModelOf({ url: server.url, role })).toBe('fake');
    const closed = (await setUp()).server;
    closed.close();
    await expect(onlyModelOf({ url: closed.url, role })).rejects.toThrow(/Can't reach.*check --judge/);
  });
});

test('addresses', () => {
  expect(baseUrlOf('http://127.0.0.1:8080/v1/chat/completions/', 'teacher')).toBe('http://127.0.0.1:8080/v1');
  expect(() => baseUrlOf('localhost:8080', 'teacher')).toThrow('http or https');
  expect(() => baseUrlOf('http://me:word@127.0.0.1/v1', 'teacher')).toThrow('no password');
});

test('a server that times out on many requests at once gets fewer, and no prompt is lost', async () => {
  const { setTimeout } = globalThis;
  const limits = [];
  const timer = vi
    .spyOn(globalThis, 'setTimeout')
    .mockImplementation(
      (run, wait, ...rest) => (wait === TIMEOUT_MS && limits.push(run), setTimeout(run, wait, ...rest)),
    );
  onTestFinished(() => timer.mockRestore());
  // The first prompt goes alone. The next eight hang until their time is up.
  const job = await setUp(({ number }) => {
    if (number === 9) limits.forEach((expire) => expire());
    return number > 1 && number <= 9 ? new Promise(() => {}) : undefined;
  }, numbered(9));
  expect(await job.run({ concurrency: 9 })).toBe('finished');
  expect(await job.outcomes()).toEqual(Array(9).fill('kept'));
  expect(job.notes).toEqual([
    expect.stringContaining('now gets 4 at once'),
    expect.stringContaining('no reply within 300 s'),
  ]);
});
