import type { Page } from '@playwright/test';
import { disguiseAdapter, VENDORS } from './support/disguise.ts';
import { loseDevice } from './support/lose-device.ts';
import {
  ask,
  button,
  expect,
  loadModel,
  modelChip,
  setMaxTokens,
  startLoading,
  test,
} from './support/page.ts';

/** Runs `code` before anything else in each new worker, which sees the software adapter as hardware. */
async function inWorkers(page: Page, code = () => {}) {
  const first = `(${disguiseAdapter})(${JSON.stringify(VENDORS[0])}); (${code})();`;
  await page.context().route('**/assets/main-*.js', async (route) => {
    const response = await route.fetch();
    await route.fulfill({ response, body: first + (await response.text()) });
  });
}

async function expectWasm(page: Page, note: RegExp) {
  await expect(page.getByText(note)).toBeVisible();
  await expect(modelChip(page)).toContainText('wasm · q8');
  await setMaxTokens(page, 2);
  await ask(page, 'Still there?');
  await expect(page.getByText('Run on this device')).toBeVisible();
  await expect(page.getByRole('alert')).toHaveCount(0);
}

test('a refused device is named, and Auto then runs on wasm', async ({ page, hub }) => {
  await page.evaluate(() => {
    navigator.storage.persist = async () => Boolean(Object.assign(window, { askedToPersist: true }));
  });
  await inWorkers(page, () => {
    GPUAdapter.prototype.requestDevice = () => Promise.reject(new Error('no device today'));
  });
  await startLoading(page, undefined, 'WebGPU');
  await expect(page.getByRole('alert')).toContainText('refused a WebGPU device (no device today)');
  await loadModel(page);
  await expectWasm(page, /Auto chose wasm, as the GPU did not start \(no device today\)/);
  expect(await page.evaluate('window.askedToPersist')).toBe(true);
  expect(hub.downloads().length).toBeGreaterThan(0);
});

test("Auto avoids Safari's WebGPU where it has no JSPI", async ({ page, hub }) => {
  await inWorkers(page, () => {
    Object.defineProperty(navigator, 'userAgent', {
      value: 'AppleWebKit/605.1.15 Version/26.2 Safari/605.1.15',
    });
    Reflect.deleteProperty(WebAssembly, 'Suspending');
  });
  await loadModel(page);
  await expectWasm(page, /Auto chose wasm, as this version of Safari/);
  expect(hub.downloads().length).toBeGreaterThan(0);
});

test(
  'Auto loads the model again on wasm when its GPU is lost',
  { tag: '@vendors' },
  async ({ page, hub }) => {
    await inWorkers(page);
    await loadModel(page);
    await expect(modelChip(page)).toContainText('webgpu');
    const downloads = hub.downloads().length;
    await loseDevice(page);
    await button(page, 'Run').click();
    await expectWasm(page, /The GPU was lost, so the model now runs on wasm/);
    expect(hub.downloads()).toHaveLength(downloads);
  },
);
