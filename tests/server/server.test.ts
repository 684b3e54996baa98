import { once } from 'node:events';
import fs from 'node:fs';
import { type IncomingMessage, request } from 'node:http';
import { type AddressInfo, connect } from 'node:net';
import path from 'node:path';
import { buffer, text } from 'node:stream/consumers';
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
  retryPolicy,
  scratch,
  tinyHub,
  WEIGHTS,
} from '../io/hub-fixture.ts';

const TOKEN = 'hf_secret';
const CONFIG = `/hub/${ID}/resolve/main/config.json`;
const MODEL = `/hub/${ID}/resolve/main/${FILE}`;

async function setUp() {
  const { hub, env } = await tinyHub({
    repos: { 'lab/closed': { [FILE]: WEIGHTS }, 'datasets/lab/quiz': { 'a b/é.csv': 'q', empty: '' } },
    gated: { [ID]: TOKEN, 'lab/closed': 'hf_other' },
  });
  const app = path.join(scratch(), 'app');
  fs.mkdirSync(app);
  fs.writeFileSync(path.join(app, 'index.html'), 'the app');
  fs.writeFileSync(`${app}-private.txt`, 'beside the app');
  const server = await startAppServer(app, 0, { env: { ...env, HF_TOKEN: TOKEN }, retryPolicy });
  onTestFinished(() => server.close().closeAllConnections());
  const { port, address } = server.address() as AddressInfo;

  const begin = (route: string, headers = {}, method = 'GET') =>
    new Promise<IncomingMessage>((resolve, reject) =>
      request({ host: address, port, path: route, headers, method }, resolve).on('error', reject).end(),
    );
  async function ask(route: string, headers = {}, method = 'GET') {
    const response = await begin(route, headers, method);
    return { status: response.statusCode, headers: response.headers, body: await text(response) };
  }
  const page = (id = ID, more = {}, store = memoryStore()) =>
    openBrowserRepository(id, store, { endpoint: `http://${address}:${port}/hub`, retryPolicy, ...more });
  return { hub, env, app, port, address, begin, ask, page };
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

  it.each([
    [200, {}, WEIGHTS],
    [206, { range: 'bytes=90000-159999' }, WEIGHTS.subarray(90_000, 160_000)],
  ])('breaks off a %i that holds damaged bytes', async (status, headers, right) => {
    const { hub, begin } = await setUp();
    const seen = gate();
    hub.inject({ corrupt: true, stallAfter: 150_000, until: seen.opened });
    const response = await begin(MODEL, headers);
    expect(response.statusCode).toBe(status);
    let missing = right.length - (status === 200 ? 50_000 : 10_000);
    response.on('data', (bytes: Buffer) => (missing -= bytes.length) <= 0 && seen.open());
    await expect(once(response, 'end')).rejects.toThrow('aborted');
    expect(right.equals(await buffer(await begin(MODEL, headers)))).toBe(true);
  });

  it('names a file that was damaged in the cache, and fetches it once that is deleted', async () => {
    const { env, ask, page } = await setUp();
    const [source] = await (await openNodeRepository(ID, { env: { ...env, HF_TOKEN: TOKEN } })).open([FILE]);
    const blob = fs.realpathSync(source!.path!);
    fs.writeFileSync(blob, 'rot', { flag: 'r+' });
    for (const headers of [{}, { range: 'bytes=0-9' }]) expect((await ask(MODEL, headers)).status).toBe(502);
    await expect(givesWeights(await page())).rejects.toThrow(`Delete ${blob}`);
    fs.rmSync(blob);
    expect(await givesWeights(await page())).toBe(true);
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

  it('answers ranges', async () => {
    const { hub, ask } = await setUp();
    expect(await ask(CONFIG, {}, 'HEAD')).toMatchObject({ status: 200, headers: { 'content-length': '2' } });
    expect(hub.downloads()).toEqual([]);
    expect(await ask(CONFIG, { range: 'bytes=1-99' })).toMatchObject({ status: 206, body: '}' });
    expect(await ask(CONFIG, { range: 'bytes=2-' })).toMatchObject({ status: 416 });
    expect(await ask(CONFIG, { range: 'bytes=1-0' })).toMatchObject({ status: 416 });
    const start = await ask(MODEL, { range: 'bytes=0-9' });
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

  it.each([
    ['bytes=5-2', 416, 'Range Not Satisfiable.\n'],
    ['bytes=7-', 416, 'Range Not Satisfiable.\n'],
    ['bytes=0-0', 206, 't'],
    ['bytes=-3', 206, 'app'],
    ['bytes=4-99999999999999999999999', 206, 'app'],
    ['bytes=0-1,4-5', 200, 'the app'],
    ['lines', 200, 'the app'],
  ])('answers Range: %s with %i', async (range, status, body) => {
    const { ask } = await setUp();
    expect(await ask('/', { range })).toMatchObject({ status, body });
  });

  it('outlives malformed requests, and clients that hang up', async () => {
    const { app, address, port, begin, ask } = await setUp();
    fs.mkdirSync(path.join(app, 'assets'));
    fs.writeFileSync(path.join(app, 'large.wasm'), Buffer.alloc(2 ** 24));
    const targets = ['/', '/assets', '/assets/', '*', '//', '/%', `/${'x'.repeat(5000)}`, 'http://[', CONFIG];
    targets.push(
      `${CONFIG}%00`,
      `/hub/${ID}/resolve/${'a'.repeat(200)}/x`,
      `/hub/${ID}/resolve/main/__proto__`,
    );
    const ranges = ['bytes=-', 'bytes=--1', 'bytes=a-b', 'bytes=-0', `bytes=${'9'.repeat(400)}-`, '\xff'];
    const headers = [
      ...ranges.map((range) => `Range: ${range}`),
      'If-Match: "',
      'If-Range: x',
      'Content-Length: -1',
      ':',
    ];
    for (const target of targets) {
      for (const header of headers) {
        const socket = connect(port, address);
        socket.write(`GET ${target} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n${header}\r\n\r\n`);
        expect(await text(socket), `${target} ${header}`).toMatch(/^HTTP\/1\.1 [24]\d\d /);
      }
    }
    for (const route of ['/large.wasm', MODEL]) (await begin(route)).destroy();
    expect(await ask('/')).toMatchObject({ status: 200, body: 'the app' });
    expect((await ask(MODEL, { range: 'bytes=0-9' })).status).toBe(206);
  });

  it('says when its port is taken or the app is not built', async () => {
    const { app, env, port } = await setUp();
    await expect(startAppServer(app, port, { env })).rejects.toThrow(`Port ${port} is taken`);
    await expect(startAppServer(scratch(), 0, { env })).rejects.toThrow('npm run build');
  });
});
