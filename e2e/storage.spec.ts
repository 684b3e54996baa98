import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { type BrowserContext, expect, test } from '@playwright/test';
import { build } from 'vite';
import { hashOf } from '../src/core/hash.ts';
import { startAppServer } from '../src/server/app-server.ts';
import { STORE_CONTRACT } from '../tests/io/store-contract.ts';
import { type FakeHub, startFakeHub } from '../tests/support/fake-hub.ts';

const weights = randomBytes(4_000_000);
let folder: string;
let hub: FakeHub;
let server: Server;
let origin: string;

test.beforeAll(async () => {
  folder = mkdtempSync(path.join(tmpdir(), 'thinktwice-'));
  const outDir = path.join(folder, 'app');
  const entry = path.join(import.meta.dirname, 'storage-worker.ts');
  const lib = { entry, formats: ['es' as const], fileName: 'worker' };
  await build({ configFile: false, publicDir: false, logLevel: 'error', build: { outDir, lib } });
  const page = `<script>new Worker('worker.js', { type: 'module' }).onmessage = () => (document.title = 'ready')</script>`;
  writeFileSync(path.join(outDir, 'index.html'), page);
  hub = await startFakeHub({ repos: { 'lab/tiny': { 'model.safetensors': weights } } });
  server = await startAppServer(outDir, 0, { env: hub.env(folder) });
  origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
});

test.afterAll(async () => {
  server.close().closeAllConnections();
  await hub.close();
  rmSync(folder, { recursive: true });
});

async function openTab(context: BrowserContext) {
  const page = await context.newPage();
  const [worker] = await Promise.all([page.waitForEvent('worker'), page.goto(origin)]);
  await expect(page).toHaveTitle('ready');
  return { page, worker, download: (endpoint: string) => worker.evaluate(`download('${endpoint}')`) };
}

test("the browser's file system keeps the contract of a store", async ({ context }) => {
  const { worker } = await openTab(context);
  const expected = Object.entries(STORE_CONTRACT).map(([title, { gives }]) => [title, gives]);
  expect(await worker.evaluate('contract()')).toEqual(Object.fromEntries(expected));
});

test('a second tab takes over the download of one that is closed', async ({ context }) => {
  hub.inject({ stallAfter: 1_000_000 });
  const [first, second] = [await openTab(context), await openTab(context)];
  const closed = expect(first.download(hub.endpoint)).rejects.toThrow();
  await expect.poll(() => first.worker.evaluate('self.done')).toBe(1_000_000);
  const finished = second.download(hub.endpoint);
  await expect.poll(() => second.worker.evaluate('self.done')).toBe(1_000_000);
  await first.page.close();
  await closed;
  expect(await finished).toBe(hashOf(weights));
  expect(hub.downloads().at(-1)!.headers.range).toBe('bytes=1000000-3999999');
});

test('full storage is named, and the download goes on once there is room', async ({ context }) => {
  const full = await openTab(context);
  const devtools = await context.newCDPSession(full.page);
  await devtools.send('Storage.overrideQuotaForOrigin', { origin, quotaSize: 2_000_000 });
  expect(await full.download(`${origin}/hub`)).toBe('storage-full');
  await devtools.send('Storage.overrideQuotaForOrigin', { origin });
  expect(await full.download(`${origin}/hub`)).toBe(hashOf(weights));
});
