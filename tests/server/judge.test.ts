import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { UserError } from '../../src/core/errors.ts';
import { startAppServer } from '../../src/server/app-server.ts';
import { scratch } from '../io/hub-fixture.ts';

const REPLY = { kind: 'choice', question: 'Which?', choices: ['a', 'b'], reply: 'The latter.' };

async function serving(judge) {
  const app = scratch();
  writeFileSync(path.join(app, 'index.html'), 'the app');
  const server = await startAppServer(app, 0, { judge });
  onTestFinished(() => server.close().closeAllConnections());
  const site = `http://127.0.0.1:${server.address().port}`;
  const post = (body, headers) =>
    fetch(`${site}/judge`, { method: 'POST', body: JSON.stringify(body), headers });
  return { post, named: (await (await fetch(`${site}/hub.json`)).json()).judge };
}

test('serve lends its judge to its own page alone, and passes on nothing but the reply', async () => {
  const seen = [];
  const { post, named } = await serving({ name: 'reader', read: async (reply) => seen.push(reply) && 1 });
  expect(named).toBe('reader');
  expect(await (await post({ ...REPLY, answer: 0 })).json()).toEqual({ answer: 1 });
  expect((await post(REPLY, { origin: 'http://localhost:1' })).status).toBe(403);
  expect((await post({ reply: 1 })).status).toBe(400);
  expect(seen).toEqual([REPLY]);
});

test("a judge's failure reaches the page in words", async () => {
  const { post } = await serving({
    name: 'reader',
    read: () => Promise.reject(new UserError('judge-failed', 'It is down.')),
  });
  const response = await post(REPLY);
  expect([response.status, await response.json()]).toEqual([502, { error: 'It is down.' }]);
});

test('without a judge, there is no such route', async () => {
  const { post, named } = await serving();
  expect([named, (await post(REPLY)).status]).toEqual([undefined, 405]);
});
