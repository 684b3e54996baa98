import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { describeServer } from '../../src/lab/node-server.ts';
import { startAppServer } from '../../src/server/app-server.ts';
import { Connection } from '../../src/vllm/connection.ts';
import { openVllm } from '../../src/vllm/open.ts';
import { scratch } from '../io/hub-fixture.ts';
import { refusal, serve, TINY, withLens } from './support.ts';

const key = 'key-of-the-tests';

async function lending() {
  const [app, vllm] = [scratch(), await serve(withLens, { key })];
  writeFileSync(path.join(app, 'index.html'), 'the app');
  const description = await describeServer({ model: TINY, server: vllm.url }, {});
  const server = await startAppServer(app, 0, { vllm: { address: { url: vllm.url, key }, description } });
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}/vllm`;
  let sent;
  vllm.behaviour.misread = (body) => (sent = body);
  const described = await (await fetch(`${url}/model.json`)).json();
  const engine = await openVllm([new Connection({ url })], described, { requests: 2, waitSeconds: 0 });
  const post = (route, body, headers?) =>
    fetch(url + route, { method: 'POST', body: JSON.stringify(body), headers });
  return { vllm, url, engine, described, post, sent };
}

test('the page proves and steers through the proxy without the key, and its halt reaches the server', async () => {
  const { vllm, engine, described, post, sent } = await lending();
  expect([...engine.can]).toEqual(['steer', 'hidden']);
  expect(JSON.stringify(described)).not.toMatch(/127\.0\.0\.1|key-of/);
  vllm.behaviour.pace = () => sleep(20);
  vllm.behaviour.misread = (body) => ({ ...body, stop_token_ids: [] });
  const before = vllm.seen.tokens;
  for await (const token of engine.generate({ ids: [5, 6] }, { maxTokens: 1000 })) if (token) break;
  await vi.waitFor(() => expect(vllm.seen.inFlight).toBe(0), 60_000);
  expect(vllm.seen.tokens - before).toBeLessThan(500);

  vllm.behaviour.fault = () => refusal(401, `${key} is wrong`);
  expect(await (await post('/v1/completions', sent)).text()).toContain('[key] is wrong');
  vllm.close();
  expect((await post('/v1/completions', sent)).status).toBe(502);
});

test('the proxy forwards no other route, no hook, and nothing from another origin', async () => {
  const { vllm, url, post, sent } = await lending();
  const before = structuredClone(vllm.seen);
  const statuses = [
    await post('/v1/hooks/register', sent),
    await post('/v1/completions?x=1', sent),
    await fetch(`${url}/metrics`),
    await post('/v1/completions', { ...sent, vllm_xargs: { apply_hooks: '[]' } }),
    await post('/v1/completions', { ...sent, logits_processors: [] }),
    await post('/v1/completions', sent, { origin: 'http://localhost:1' }),
    await fetch(`${url}/v1/models`, {
      headers: { 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'document' },
    }),
  ].map(({ status }) => status);
  expect(statuses).toEqual([404, 404, 404, 400, 400, 403, 403]);
  expect(vllm.seen).toEqual(before);
  expect((await post('/v1/completions', sent)).status).toBe(200);
});
