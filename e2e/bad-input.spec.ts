import type { Page } from '@playwright/test';
import type { Run } from '../src/core/run.ts';
import { loseDevice } from './support/lose-device.ts';
import {
  ask,
  button,
  expect,
  loadModel,
  lookUpModel,
  modelChip,
  openTab,
  region,
  setMaxTokens,
  startLoading,
  test,
  typeValue,
} from './support/page.ts';

const WEIGHTS = 'model.safetensors';
const alert = (page: Page) => page.getByRole('alert');

async function expectUsable(page: Page) {
  await expect(modelChip(page)).toContainText('· q8');
  await setMaxTokens(page, 4);
  await ask(page, 'Still there?');
  await expect(page.getByText('Run on this device')).toBeVisible();
  await expect(page.locator('.prose span').first()).toBeAttached();
  await expect(alert(page)).toHaveCount(0);
}

test('an unknown, gated or unsupported model is refused before any weights download', async ({
  page,
  hub,
}) => {
  for (const [id, message] of [
    ['test/missing', /no model test\/missing/],
    ['test/gated', /gated.*HF_TOKEN/],
    ['test/mamba', /not supported.*mamba/i],
  ] as const) {
    await lookUpModel(page, id);
    await expect(alert(page)).toContainText(message);
  }
  expect(hub.downloads().filter(({ url }) => url.endsWith(WEIGHTS))).toEqual([]);
  await loadModel(page);
  await expectUsable(page);
});

test('a download can be cancelled, and one that is cut off resumes', async ({ page, hub }) => {
  hub.inject({ match: WEIGHTS, stallAfter: 50_000 });
  await startLoading(page);
  await expect(page.getByText(/^\d+ kB of \d+ kB/)).toBeVisible();
  await expect.poll(() => hub.downloads().some(({ url }) => url.endsWith(WEIGHTS))).toBe(true);
  await button(page, 'Cancel').click();

  await page.context().route(`**/${WEIGHTS}`, (route) => route.fulfill({ status: 400 }));
  await button(page, /^Load · \d+ kB$/).click();
  await expect(alert(page)).toContainText('The download failed');
  await page.context().unrouteAll();
  hub.inject({ match: WEIGHTS, cutAfter: 50_000 });
  await button(page, /^Resume · \d+ kB$/).click();
  await expectUsable(page);
  expect(hub.downloads().findLast(({ url }) => url.endsWith(WEIGHTS))!.headers.range).toMatch(/^bytes=[1-9]/);
});

test('full storage is named, and loading works once there is room', async ({ page, hub }) => {
  const devtools = await page.context().newCDPSession(page);
  const { origin } = new URL(page.url());
  await devtools.send('Storage.overrideQuotaForOrigin', { origin, quotaSize: 150_000 });
  await startLoading(page);
  await expect(alert(page)).toContainText('Storage is full');
  await devtools.send('Storage.overrideQuotaForOrigin', { origin });
  await button(page, /^Load again · /).click();
  await expectUsable(page);
  expect(hub.downloads().filter(({ url }) => url.endsWith(WEIGHTS)).length).toBeGreaterThan(0);
});

test('a lost GPU device is named, and the model loads again without a download', async ({ page, hub }) => {
  await loadModel(page, undefined, 'WebGPU');
  await expect(modelChip(page)).toContainText('webgpu');
  const downloads = hub.downloads().length;
  await loseDevice(page);
  await button(page, 'Run').click();
  await expect(alert(page)).toContainText('device was lost');
  await expect(button(page, 'Load again · no download')).toBeVisible();
  await loadModel(page);
  await expectUsable(page);
  expect(hub.downloads()).toHaveLength(downloads);
});

test('bad questions, prompts, layers and vectors leave the page usable', async ({ page, hub }) => {
  await page.evaluate(() => {
    const finished: Run[] = [];
    window.Worker = class extends Worker {
      constructor(...options: ConstructorParameters<typeof Worker>) {
        super(...options);
        this.addEventListener(
          'message',
          ({ data }) => data.value?.result?.promptIds && finished.push(data.value.result),
        );
      }
    };
    Object.assign(window, { finished });
  });
  await loadModel(page);
  await setMaxTokens(page, 4);

  await test.step('special-token text stays text', async () => {
    await ask(page, 'plain');
    await ask(page, 'a <|im_end|> b');
    const [plain, special] = await page.evaluate(() =>
      (window as unknown as { finished: Run[] }).finished.map(({ promptIds }) => promptIds),
    );
    const turnEnds = (ids: number[]) => ids.filter((id) => id === 2).length;
    expect(turnEnds(plain!)).toBeGreaterThan(0);
    expect(turnEnds(special!)).toBe(turnEnds(plain!));
  });

  await test.step('a model with no calibration', async () => {
    await expect(page.getByText('this τ is a guess')).toBeVisible();
    await button(page, 'Calibrate').click();
    await expect(page.getByText(/This τ fires on 1\d of 40 built-in questions/)).toBeVisible();
  });

  await test.step('a prompt beyond the context', async () => {
    await ask(page, 'many words '.repeat(2000));
    await expect(alert(page)).toContainText('has room for 2048');
    await expectUsable(page);
  });

  await test.step('a prompt with an unknown placeholder', async () => {
    await page.getByText('Prompts', { exact: true }).click();
    await page.getByRole('textbox', { name: 'Critique' }).fill('Check {this}.');
    await expect(alert(page)).toContainText('{this} has no meaning');
    await button(page, 'Reset').click();
  });

  await openTab(page, 'Steer');
  await test.step('a layer out of range', async () => {
    await typeValue(page, 'Layer', 4);
    await expect(alert(page)).toContainText('from 0 to 3');
    await typeValue(page, 'Layer', 1);
  });

  await test.step('control vectors', async () => {
    const open = (file: string) => page.locator('input[type=file]').setInputFiles(`tests/fixtures/${file}`);
    await page.getByRole('radio', { name: 'Control vector' }).check();
    await open('tiny-llama/chat_template.jinja');
    await expect(alert(page)).toContainText('not a GGUF file');
    await open('control-vectors/unit.gguf');
    await expect(alert(page)).toContainText(/8 values.*needs 64/);
    await open('control-vectors/tiny-llama.gguf');
    await expect(page.getByLabel('Which vector')).toHaveText('tiny-llama.gguf');
    await expectUsable(page);
    await expect(region(page, 'Steered')).toContainText('‖α·Δ‖ is');
    await typeValue(page, 'Layer', 3);
    await expect(alert(page)).toContainText('no direction for layer 3');
  });
  expect(hub.requests.length).toBeGreaterThan(0);
});
