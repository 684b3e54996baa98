import { readFileSync } from 'node:fs';
import type { Page } from '@playwright/test';
import { ggufOf } from '../tests/support/llama-cpp.ts';
import { dropFile } from './support/files.ts';
import {
  ask,
  button,
  expect,
  expectAccessible,
  modelChip,
  region,
  setMaxTokens,
  test,
} from './support/page.ts';

const load = (page: Page) =>
  page
    .getByRole('dialog')
    .getByRole('button', { name: /^Load .* · no download/ })
    .click();

test('a GGUF file dropped on the page runs with an adapter from a folder', async ({ page, hub }, {
  outputDir,
}) => {
  const gguf = readFileSync(await ggufOf('tests/fixtures/tiny-llama', 'Q4_0', outputDir));
  await dropFile(page.getByRole('heading', { level: 1 }), 'tiny-Q4_0.gguf', gguf);
  await expect(page.getByText('It should fit')).toBeVisible();
  await page.getByLabel('a folder').setInputFiles('tests/fixtures/tiny-adapter-patterns');
  await expect(page.getByText('It was trained on lab/tiny-llama')).toBeVisible();
  await expectAccessible(page);
  await load(page);

  await expect(modelChip(page)).toContainText('tiny-Q4_0.gguf + adapter wasm · Q4_0');
  await expect(page.getByText('and runs here on tiny-Q4_0.gguf')).toBeVisible();
  await setMaxTokens(page, 4);
  await ask(page, 'Hello?');
  await expect(region(page, 'Draft')).toContainText('4 tokens');
  expect(hub.requests).toEqual([]);
});

test('a model that is too large for this device is said to be so before it downloads', async ({
  page,
  hub,
}) => {
  const config = JSON.parse(readFileSync('tests/fixtures/tiny-llama/config.json', 'utf8'));
  const large = { ...config, hidden_size: 4096, intermediate_size: 14336, num_hidden_layers: 32 };
  await modelChip(page).click();
  await page.getByLabel('GGUF files').setInputFiles([
    { name: 'config.json', mimeType: 'application/json', buffer: Buffer.from(JSON.stringify(large)) },
    { name: 'model.safetensors', mimeType: 'text/plain', buffer: Buffer.from('<html>') },
  ]);
  await expect(page.getByText(/will probably not fit.*without a GPU/)).toBeVisible();
  await load(page);
  await expect(page.getByRole('alert')).toBeVisible();
  await expect(button(page, 'Change model')).toBeVisible();
  expect(hub.requests).toEqual([]);
});
