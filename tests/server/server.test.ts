import fs from 'node:fs';
import { type IncomingMessage, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, it, onTestFinished } from 'vitest';
import { openBrowserRepository } from '../../src/io/browser-repository.ts';
import { memoryStore } from '../../src/io/memory-store.ts';
import { openNodeRepository } from '../../src/io/node-repository.ts';
import { readText } from '../../src/io/source.ts';
import { startAppServer } from '../../src/server/app-server.ts';
import {
  atBytes,
  FILE,
  gate,
  givesWeights,
  ID,
  patience,
  scratch,
  tinyHub,
  WEIGHTS,
} from '../io/hub-fixture.ts';

const TOKEN = 'hf_secret';
const CONFIG = `/hub/${ID}/resolve/main/config.json`;

async function setUp() {
  const { hub, env } = await tinyHub({
    repos: { 'lab/closed': { [FILE]: WEIGHTS }, 'datasets/lab/quiz': { 'a b/é.csv': 'q', empty: '' } },
    gated: { [ID]: TOKEN, 'lab/closed': 'hf_other' },
  });
  const app = path.join(scratch(), 'app');
  fs.mkdirSync(app);
  fs.writeFileSync(path.join(app, 'index.html'), 'the app');
  fs.writeFileSync(`${app}-private.txt`, 'beside the app');
  const server = await startAppServer(app, 0, { env: { ...env, HF_TOKEN: TOKEN }, patience });
  onTestFinished(() => server.close().closeAllConnections());
  const { port, address } = server.address() as AddressInfo;

  async function ask(route: string, headers = {}, method = 'GET') {
    const response = await new Promise<IncomingMessage>((resolve, reject) =>
      request({ host: address, port, path: route, headers, method }, resolve).on('error', reject).end(),
    );
    return { status: response.statusCode, headers: response.headers, body: await text(response) };
  }
  const page = (id = ID, more = {}, store = memoryStore()) =>
    openBrowserRepository(id, store, { endpoint: `http://${address}:${port}/hub`, patience, ...more });
  return { hub, env, app, port, address, ask, page };
}

describe('the hub route', () => {
  it('shows progress while it downloads, once for two pages and the companion', async () => {
    const { hub, env, page } = await setUp();
    const [one, two] = [gate(), gate()];
    hub.inject({ stallAfter: 70_000, until: Promise.all([one.opened, two.opened]) });
    const both = [one, two].map(async (seen) => givesWeights(await page(), atBytes(70_000, seen.open)));
    expect(await Promise.all(both)).toEqual([true, true]);
    expect(await givesWeights(await openNodeRepository(ID, { env }))).toBe(true);
    await hub.close();
    expect(await givesWeights(await page())).toBe(true);
    expect(hub.downloads()).toHaveLength(1);
  });

  it('stops when the page cancels, and resumes', async () => {
    const { hub, page } = await setUp();
    hub.inject({ stallAfter: 70_000 });
    const stop = new AbortController();
    const repository = await page();
    const watch = { ...atBytes(70_000, () => stop.abort()), signal: stop.signal };
    await expect(givesWeights(repository, watch)).rejects.toMatchObject({ name: 'AbortError' });
    expect(await givesWeights(repository)).toBe(true);
    expect(hub.downloads().map(({ headers }) => headers.range)).toEqual([undefined, 'bytes=70000-199999']);
  });

  it('mends a page to which it has passed damaged bytes', async () => {
    const { hub, page } = await setUp();
    const seen = gate();
    hub.inject({ corrupt: true, stallAfter: 150_000, until: seen.opened });
    expect(await givesWeights(await page(), atBytes(150_000, seen.open))).toBe(true);
  });

  it('tells the page the cause of a failure, also in the middle of a file', async () => {
    const { hub, page } = await setUp();
    await expect(page('lab/typo')).rejects.toMatchObject({ code: 'model-not-found' });
    await expect(givesWeights(await page('lab/closed'))).rejects.toMatchObject({ code: 'model-gated' });
    const seen = gate();
    hub.inject({ corrupt: true, stallAfter: 150_000, until: seen.opened, times: Infinity });
    await expect(givesWeights(await page(), atBytes(150_000, seen.open))).rejects.toThrow('damaged twice');
  });

  it('serves datasets', async () => {
    const { page } = await setUp();
    const sources = await (await page('lab/quiz', { kind: 'dataset' })).open(['a b/é.csv', 'empty']);
    expect(await Promise.all(sources.map(readText))).toEqual(['q', '']);
  });

  it('answers ranges, and the start of a file before its end has arrived', async () => {
    const { hub, ask } = await setUp();
    expect(await ask(CONFIG, {}, 'HEAD')).toMatchObject({ status: 200, headers: { 'content-length': '2' } });
    expect(hub.downloads()).toEqual([]);
    expect(await ask(CONFIG, { range: 'bytes=1-99' })).toMatchObject({ status: 206, body: '}' });
    expect(await ask(CONFIG, { range: 'bytes=2-' })).toMatchObject({ status: 416 });
    hub.inject({ stallAfter: 100 });
    const start = await ask(`/hub/${ID}/resolve/main/${FILE}`, { range: 'bytes=0-9' });
    expect(start.body).toBe(WEIGHTS.subarray(0, 10).toString());
  });

  it("passes on neither the token nor the hub's headers", async () => {
    const { hub, ask } = await setUp();
    hub.inject({ status: 400, body: TOKEN, headers: { 'x-echo': TOKEN } }, { headers: { 'x-echo': TOKEN } });
    const replies = [await ask(CONFIG), await ask(CONFIG)];
    expect(replies.map(({ status }) => status)).toEqual([502, 200]);
    expect(JSON.stringify(replies)).not.toMatch(/hf_secret|access-control/);
    expect(replies[1]!.headers['content-type']).toBe('application/octet-stream');
  });
});

describe('the server', () => {
  it('serves the app on loopback, isolated, also to a link from another site', async () => {
    const { address, ask } = await setUp();
    const link = { 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'document' };
    expect(address).toBe('127.0.0.1');
    expect(await ask('/', link)).toMatchObject({
      body: 'the app',
      headers: {
        'cross-origin-opener-policy': 'same-origin',
        'cross-origin-embedder-policy': 'require-corp',
      },
    });
    expect(await ask('/some/page', link)).toMatchObject({ status: 302, headers: { location: '/' } });
  });

  it('refuses other hosts, sites and methods before it asks the hub', async () => {
    const { hub, ask } = await setUp();
    for (const headers of [
      { host: 'other.test' },
      { host: 'localhost.other.test' },
      { origin: 'http://other.test' },
      { origin: 'null' },
      { 'sec-fetch-site': 'same-site' },
      { 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'document' },
    ]) {
      expect((await ask(CONFIG, headers)).status).toBe(403);
    }
    expect((await ask('/', { host: 'other.test' })).status).toBe(403);
    expect((await ask(CONFIG, {}, 'POST')).status).toBe(405);
    expect(hub.requests).toEqual([]);
  });

  it('serves no other file', async () => {
    const { ask } = await setUp();
    for (const route of [
      '/missing.js',
      '/../app-private.txt',
      '/%2e%2e/app-private.txt',
      '/%00',
      '/%zz',
      '/hub/api/whoami-v2',
      '/hub/%zz/x/resolve/main/x',
      `/hub/${ID}/resolve/main/..%2F..%2Frefs%2Fmain`,
      `/hub/${ID}/resolve/..%2F..%2F..%2Ftoken/x`,
      '/hub/../x/resolve/main/token',
    ]) {
      expect([400, 404], route).toContain((await ask(route)).status);
    }
  });

  it('says when its port is taken or the app is not built', async () => {
    const { app, env, port } = await setUp();
    await expect(startAppServer(app, port, { env })).rejects.toThrow(`Port ${port} is taken`);
    await expect(startAppServer(scratch(), 0, { env })).rejects.toThrow('npm run build');
  });
});
