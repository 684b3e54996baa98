import { readdirSync, readFileSync } from 'node:fs';
import { type BrowserContext, chromium, test as base, type Page } from '@playwright/test';
import { findChromium } from '../scripts/chromium.js';
import { memoryStore } from '../src/io/memory-store.ts';
import { bytesSource } from '../src/io/source.ts';
import { openTriggerFile } from '../src/steering/trigger/file.ts';
import { writeArchive } from '../src/worker/storage/archive.ts';
import { type FakeHub, startFakeHub } from '../tests/support/fake-hub.ts';
import { tinyTriggerFile } from '../tests/support/tiny-trigger.ts';
import { APP } from './support/app.ts';
import {
  ask,
  button,
  expect,
  expectAccessible,
  loadButton,
  loadModel,
  lookUpModel,
  modelChip,
  openTab,
  region,
  setMaxTokens,
  TINY,
} from './support/page.ts';
import { NO_NETWORK, routeHub, startStaticHost } from './support/static-site.ts';

const ENCODER = 'test/encoder';
const launchOptions = { executablePath: findChromium(), args: [NO_NETWORK] };

const test = base.extend<{ hub: FakeHub; host: Awaited<ReturnType<typeof startStaticHost>> }>({
  // eslint-disable-next-line no-empty-pattern
  hub: async ({}, use) => {
    const repos = { [TINY]: 'tests/fixtures/tiny-llama', [ENCODER]: 'tests/fixtures/tiny-bert' };
    const hub = await startFakeHub({ repos });
    await use(hub);
    await hub.close();
  },
  // eslint-disable-next-line no-empty-pattern
  host: async ({}, use) => {
    const host = await startStaticHost();
    await use(host);
    host.close();
  },
});
test.use({ launchOptions });

const shown = (page: Page) => expect(page.getByText('Recorded run', { exact: true })).toBeVisible();
const isIsolated = (page: Page) => page.evaluate(() => crossOriginIsolated);
const closeDialog = (page: Page) => button(page, 'Close').click();

async function open(context: BrowserContext, url: string) {
  const page = await context.newPage();
  await page.goto(url);
  await shown(page);
  return page;
}

async function storeForOffline(page: Page, size: RegExp) {
  const offline = region(page, 'Offline');
  await expect(button(page, /^Store all/)).toHaveText(size);
  await button(page, /^Store all/).click();
  await expect(offline.getByRole('status').or(offline.getByRole('alert'))).toBeVisible();
  expect(await offline.textContent()).toContain('Ready for offline');
}

test('the build holds each runtime once', () => {
  const names = readdirSync(`${APP}/assets`).filter((name) => name.endsWith('.wasm'));
  expect(names.map((name) => name.replace(/-.{8}\.wasm$/, '')).sort()).toEqual([
    'ort-wasm-simd-threaded',
    'ort-wasm-simd-threaded.asyncify',
    'ort-wasm-simd-threaded.jspi',
    'pyodide.asm',
  ]);
});

test('a static site is prepared, and steers a new question after a restart with no server', async ({
  hub,
  host,
}, info) => {
  const start = () => chromium.launchPersistentContext(info.outputPath('profile'), launchOptions);
  let context = await start();
  await routeHub(context, hub);
  let page = await open(context, host.url);
  expect(await isIsolated(page)).toBe(true);

  const mine = memoryStore();
  const encoder = { name: ENCODER, revision: hub.commitOf(ENCODER) };
  const trigger = tinyTriggerFile(TINY, encoder);
  const { hash } = await openTriggerFile(bytesSource('tiny.safetensors', trigger));
  await mine.write(`triggers/${hash}/tiny.safetensors`, trigger);
  const buffer = Buffer.from(await (await writeArchive(mine)).arrayBuffer());
  await button(page, 'Storage').click();
  await page.getByLabel('Import an exported file').setInputFiles({ name: 'mine.zip', mimeType: '', buffer });
  await expect(region(page, 'Your data')).toContainText('Imported 1 item.');
  expect(hub.requests).toEqual([]);
  await closeDialog(page);

  await lookUpModel(page, TINY);
  await expect(loadButton(page)).toBeVisible();
  await closeDialog(page);
  await button(page, 'Storage').click();
  await button(page, 'Prepare for offline').click();
  await expect(region(page, 'Offline')).toContainText(/Encoder encoder\d+ kB/);
  expect(hub.downloads().filter(({ url }) => url.endsWith('.safetensors'))).toEqual([]);
  await storeForOffline(page, /· \d+ MB$/);
  await expect(region(page, 'Models').getByRole('listitem')).toHaveText([/tiny q8 · in use/, /encoder f32/]);
  await expectAccessible(page);
  await context.close();

  host.close();
  context = await start();
  // Answering a route switches the browser's own cache off, which would otherwise stand in for the server.
  await context.route('https://**', (route) => route.abort());
  page = await open(context, host.url);
  expect(await isIsolated(page)).toBe(true);
  await button(page, 'Load · no download').click();
  await expect(modelChip(page)).toContainText('wasm · q8');
  await openTab(page, 'Steer');
  await setMaxTokens(page, 4);
  await ask(page, 'Does it steer on a train?');
  await expect(region(page, 'Steered')).toContainText(/‖α·Δ‖ is [\d.]+%/);
  await expect(region(page, 'Steered').locator('.badge').first()).toHaveText('tiny');

  await page.evaluate(async () => {
    const shard = 'https://huggingface.co/test/mlc/resolve/main/params_shard_0.bin';
    await (await caches.open('webllm/model')).put(shard, new Response(new Uint8Array(2000)));
  });
  await button(page, 'Storage').click();
  await expect(region(page, 'Models')).toContainText('test/mlc WebLLM2 kB');
  for (const name of [TINY, ENCODER, 'test/mlc']) {
    await button(page, `Delete ${name}`).click();
    await button(page, /^Free /).click();
    await expect(button(page, `Delete ${name}`)).toBeHidden();
  }
  await expect(region(page, 'Models')).toContainText('No model is stored');
  const saving = page.waitForEvent('download');
  await button(page, 'Export all').click();
  await page.getByLabel('Import an exported file').setInputFiles(await (await saving).path());
  await expect(region(page, 'Your data')).toContainText('Skipped 1 item');
  await closeDialog(page);
  await expect(modelChip(page)).toContainText('not loaded');
  await context.close();
});

test('a new deployment shows at once, and the offline copy follows when asked @long', async ({
  context,
  hub,
  host,
}) => {
  await routeHub(context, hub);
  const page = await open(context, host.url);
  await loadModel(page);
  const plan = async () => {
    await button(page, 'Storage').click();
    await button(page, 'Prepare for offline').click();
  };
  await plan();
  await storeForOffline(page, /· \d\d+ MB$/);

  const built = (name: string) => readFileSync(`${APP}/${name}`, 'utf8');
  const body = built('index.html').replace('<title>thinktwice', '<title>later');
  const listing = JSON.stringify({ ...JSON.parse(built('site.json')), build: 'later' });
  host.replaced.set('index.html', { type: 'text/html', body });
  host.replaced.set('site.json', { type: 'application/json', body: listing });
  await page.reload();
  await expect(page).toHaveTitle('later');
  await plan();
  await expect(region(page, 'Offline')).toContainText('of an earlier version');
  // The runtimes are unchanged, and are not fetched again.
  host.requests.length = 0;
  await storeForOffline(page, /· \d+ [kM]B$/);
  expect(host.requests.filter((url) => url.endsWith('.wasm'))).toEqual([]);
  expect(await page.evaluate(() => caches.keys())).toEqual([expect.stringMatching(/ later$/)]);
  host.close();
  await page.reload();
  await expect(modelChip(page)).toBeVisible();
  await expect(page).toHaveTitle('later');
});

test('without a service worker it runs on one thread, under its content policy', async ({
  context,
  hub,
  host,
}) => {
  host.replaced.set('service-worker.js', { type: 'text/html', body: 'Blocked by your administrator.' });
  await routeHub(context, hub);
  const page = await open(context, host.url);
  expect(await isIsolated(page)).toBe(false);
  await loadModel(page);
  await expect(modelChip(page)).toHaveAttribute('title', /\b1 thread\b/);
  await setMaxTokens(page, 4);
  await ask(page, 'Why?');
  await expect(page.getByText('Run on this device')).toBeVisible();

  // The stand-in lets any page read it, so only the policy can refuse this.
  const asked = hub.requests.length;
  const reach = (url: string) => fetch(url).then(Boolean, () => false);
  expect(await page.evaluate(reach, hub.endpoint)).toBe(false);
  expect(hub.requests).toHaveLength(asked);
});

test("Python's sandbox runs under the site's content policy", async ({ context, host }) => {
  const page = await open(context, host.url);
  const script = readdirSync(`${APP}/assets`).find((name) => name.startsWith('browser-runner-'));
  const verdict = await page.evaluate(async (url) => {
    const { openBrowserCodeRunner } = await import(url);
    return openBrowserCodeRunner(120)('assert sum(range(4)) == 7, "it ran"');
  }, `${host.url}assets/${script}`);
  expect(verdict).toEqual({ passed: false, detail: expect.stringContaining('it ran') });
});
