import { randomBytes } from 'node:crypto';
import { type BrowserContext, expect, test } from '@playwright/test';
import { hashOf } from '../src/core/hash.ts';
import { STORE_CONTRACT } from '../tests/io/store-contract.ts';
import { type FakeHub, startFakeHub } from '../tests/support/fake-hub.ts';
import { serveWorker, type WorkerSite } from './worker-page.ts';

const weights = randomBytes(4_000_000);
let hub: FakeHub;
let site: WorkerSite;

test.beforeAll(async () => {
  hub = await startFakeHub({ repos: { 'lab/tiny': { 'model.safetensors': weights } } });
  site = await serveWorker('storage-worker.ts', hub.env);
});

test.afterAll(async () => {
  site.close();
  await hub.close();
});

async function openTab(context: BrowserContext) {
  const tab = await site.open(context);
  return { ...tab, download: (endpoint: string) => tab.call('download', endpoint) };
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
  const { origin } = site;
  const full = await openTab(context);
  const devtools = await context.newCDPSession(full.page);
  await devtools.send('Storage.overrideQuotaForOrigin', { origin, quotaSize: 2_000_000 });
  expect(await full.download(`${origin}/hub`)).toBe('storage-full');
  await devtools.send('Storage.overrideQuotaForOrigin', { origin });
  expect(await full.download(`${origin}/hub`)).toBe(hashOf(weights));
});
