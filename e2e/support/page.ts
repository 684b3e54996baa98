import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import AxeBuilder from '@axe-core/playwright';
import { test as base, expect, type Locator, type Page } from '@playwright/test';
import { startAppServer } from '../../src/server/app-server.ts';
import { FIRST_SCREEN, parseRecording } from '../../src/share/recording.ts';
import { type FakeHub, startFakeHub } from '../../tests/support/fake-hub.ts';
import { APP, originOf } from './app.ts';

export { expect };

export const TINY = 'test/tiny';
const TINY_FOLDER = 'tests/fixtures/tiny-llama';

export const firstScreen = () => parseRecording(readFileSync(`public/${FIRST_SCREEN}`, 'utf8'));

/** Firefox lists zod's caught try of `eval` among the errors. An uncaught one would also come as an EvalError. */
const isPolicyReport = ({ name, message }: Error) =>
  name === 'Content-Security-Policy' && message.includes('blocked a JavaScript eval');

/** `hub` opens the page on a server of its own, whose hub is a stand-in. Any uncaught error fails a test. */
export const test = base.extend<{ hub: FakeHub }>({
  page: async ({ page }, use) => {
    const errors: Error[] = [];
    page.on('pageerror', (error) => isPolicyReport(error) || errors.push(error));
    await use(page);
    expect(errors).toEqual([]);
  },
  hub: async ({ page }, use) => {
    const mamba = JSON.stringify({ architectures: ['MambaForCausalLM'], model_type: 'mamba' });
    const hub = await startFakeHub({
      repos: {
        'google-bert/bert-base-uncased': 'tests/fixtures/tiny-bert',
        'unitary/toxic-bert': 'tests/fixtures/tiny-bert',
        'datasets/allenai/ai2_arc': {
          'ARC-Easy/test-00000-of-00001.parquet': readFileSync('tests/fixtures/datasets/arc.parquet'),
        },
        [TINY]: TINY_FOLDER,
        'test/gated': TINY_FOLDER,
        'test/mamba': { 'config.json': mamba },
      },
      gated: { 'test/gated': 'hf_not_given' },
    });
    const folder = mkdtempSync(path.join(tmpdir(), 'thinktwice-page-'));
    const server = await startAppServer(APP, 0, { env: hub.env(folder) });
    await page.goto(originOf(server));
    await expect(page.getByText('Recorded run', { exact: true })).toBeVisible();
    await use(hub);
    server.closeAllConnections();
    server.close();
    await hub.close();
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  },
});

/** In an ordinary Firefox, Playwright fills a field by assigning its value, which React takes for no change. */
async function fill(field: Locator, text: string) {
  if (field.page().context().browser()?.browserType().name() !== 'firefox') return field.fill(text);
  await field.selectText();
  await field.evaluate((_, text) => document.execCommand('insertText', false, text), text);
}

export const region = (page: Page, name: string) => page.getByRole('region', { name, exact: true });
export const textOf = (page: Page, name: string) => region(page, name).locator('.prose');
export const button = (page: Page, name: string | RegExp) => page.getByRole('button', { name, exact: true });
export const modelChip = (page: Page) => page.getByRole('button', { name: /^Model:/ });
export const loadButton = (page: Page) =>
  page.getByRole('dialog').getByRole('button', { name: /^Load .* · / });
export async function openTab(page: Page, name: string) {
  await page.getByRole('tab', { name }).click();
  // The history's entry is written by a timer, which a reload at once would outrun.
  await page.evaluate(() => new Promise((resolve) => setTimeout(resolve)));
}

export const typeValue = (page: Page, slider: string, value: number) =>
  fill(page.getByLabel(`${slider}, typed`), String(value));

export const question = (page: Page) => page.getByRole('textbox', { name: 'Question', exact: true });

export async function share(page: Page, label = 'Link to this result') {
  await button(page, 'Share').click();
  const link = await page.getByLabel(label).inputValue();
  await page.keyboard.press('Escape');
  return link;
}

/** As someone who has never been here. */
export async function receive(page: Page, link: string) {
  await page.evaluate(() => [localStorage, sessionStorage].forEach((storage) => storage.clear()));
  await page.goto('about:blank');
  await page.goto(link);
}

/** Leaves the picker open. */
export async function lookUpModel(page: Page, id: string) {
  if (!(await page.getByRole('dialog').isVisible())) await modelChip(page).click();
  await fill(page.getByLabel('Another model'), id);
  await button(page, 'Look up').click();
}

export async function startLoading(page: Page, id = TINY, backend = 'Auto') {
  await lookUpModel(page, id);
  await page.getByRole('radio', { name: backend, exact: true }).check();
  await loadButton(page).click();
}

export async function loadModel(page: Page, id = TINY, backend: 'Auto' | 'WebGPU' = 'Auto') {
  await startLoading(page, id, backend);
  await expect(modelChip(page)).toContainText(/(wasm|webgpu) · q8/);
}

export async function setMaxTokens(page: Page, count: number | string) {
  const field = page.getByLabel('Max tokens');
  if (!(await field.isVisible())) await page.getByText('Generation', { exact: true }).click();
  await fill(field, String(count));
}

/** Runs a question in the open tab, and waits for the end. */
export async function ask(page: Page, text: string) {
  await fill(question(page), text);
  await button(page, 'Run').click();
  await expect(button(page, 'Run')).toBeVisible();
}

export async function expectAccessible(page: Page) {
  const { violations } = await new AxeBuilder({ page }).analyze();
  expect(violations.map(({ id, nodes }) => `${id}: ${nodes.map(({ target }) => target).join(', ')}`)).toEqual(
    [],
  );
}
