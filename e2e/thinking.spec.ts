import type { Page } from '@playwright/test';
import {
  ask,
  button,
  expect,
  expectAccessible,
  loadModel,
  modelChip,
  openTab,
  region,
  setMaxTokens,
  test,
  textOf,
  TINY,
  typeValue,
} from './support/page.ts';
import { loadThinker } from './support/thinker.ts';

const WORDS = ['<think>', 'Cats', ' hum.', ' Wait', ', cats', ' purr.', '</think>', 'They', ' purr softly.'];
const GRAMMAR = {
  ...Object.fromEntries(WORDS.slice(1).map((word, at) => [WORDS[at]!, [word]])),
  // The one doubt: a greedy model takes the first of two equals.
  ' hum.': [' Wait', ' Actually'],
};
const THOUGHT = 'Cats hum. Wait, cats purr.';
const ANSWER = 'They purr softly.';

const fold = (page: Page, card: string) => region(page, card).getByRole('button', { name: /^Thinking/ });
const radio = (page: Page, name: string) => page.getByRole('radio', { name, exact: true });

test('a model thinks, is halted in its thinking, and its link shows that with no model', async ({
  page,
  hub,
}) => {
  const draft = region(page, 'Draft');
  await loadThinker(page, GRAMMAR);
  await expect(radio(page, 'On')).toBeChecked();
  await typeValue(page, 'Window w', 1);
  await typeValue(page, 'Threshold τ', 0.5);
  await ask(page, 'Why?');
  await expect(textOf(page, 'Draft')).toHaveText([THOUGHT, ANSWER]);
  await expect(fold(page, 'Draft')).toHaveText('Thinking 7 tokens');
  await expect(draft).toContainText('Halted at token 4, inside the thinking');
  await expect(draft.locator('.marker.fired')).toHaveText('Wait');
  await expect(draft.locator('.ghost')).toHaveText([', cats', ' purr.', 'They', ' purr softly.']);
  await button(page, 'Diff').click();
  await expect(region(page, 'Refined answer')).toContainText('Not a word changed.');

  await fold(page, 'Draft').press('Enter');
  await expect(fold(page, 'Draft')).toHaveAttribute('aria-expanded', 'false');
  const plot = (await page.locator('.chart-plot').boundingBox())!;
  await page.mouse.move(plot.x + (plot.width * 2.5) / WORDS.length, plot.y + 5);
  await expect(draft.locator('.pointed')).toHaveText('hum.');
  await expect(draft.locator('.prose .fired')).toBeVisible();
  await expectAccessible(page);

  await button(page, 'Share').click();
  const link = await page.getByLabel('Link to this result').inputValue();
  await page.keyboard.press('Escape');

  await openTab(page, 'Steer');
  await expect(radio(page, 'Thinking')).toBeVisible();
  await setMaxTokens(page, 5);
  await ask(page, 'Why?');
  await expect(region(page, 'Vanilla')).toContainText('never closed, so this reply gives no answer');
  await radio(page, 'Off').check();
  await expect(radio(page, 'Thinking')).toHaveCount(0);
  await ask(page, 'Why?');
  await expect(textOf(page, 'Vanilla')).toHaveText([ANSWER]);

  await page.goto('about:blank');
  await page.emulateMedia({ colorScheme: 'dark' });
  await page.goto(link);
  await expect(textOf(page, 'Refined answer')).toHaveText([THOUGHT, ANSWER]);
  await expect(fold(page, 'Draft')).toHaveAttribute('aria-expanded', 'true');
  await expect(radio(page, 'On')).toBeChecked();
  await expectAccessible(page);
  expect(hub.requests).toEqual([]);
});

test('a listed model brings its defaults, and one that is too large gives way to one that fits', async ({
  page,
  hub,
}) => {
  await modelChip(page).click();
  await page.getByRole('radio', { name: /^SmolLM3 3B/ }).check();
  await radio(page, 'f32').check();
  await expect(page.getByText(/will probably not fit.*without a GPU/)).toBeVisible();
  await button(page, 'Choose it at q8, which fits').click();
  await expect(radio(page, 'q8')).toBeChecked();
  await expect(page.getByText('will probably not fit')).toBeHidden();
  expect(hub.requests.filter((request) => JSON.stringify(request).includes('.safetensors'))).toEqual([]);

  const entry = { id: TINY, label: 'Tiny', parameters: 1, downloadBytes: 1, licence: '', note: '' };
  const json = {
    version: 1,
    adapters: [],
    models: [{ ...entry, defaults: { temperature: 0.6, topP: 0.9 } }],
  };
  await page.route('**/models/catalog.json', (route) => route.fulfill({ json }));
  await page.reload();
  await loadModel(page);
  await page.getByText('Generation', { exact: true }).click();
  await expect(page.getByLabel('Temperature')).toHaveValue('0.6');
  await expect(page.getByLabel('Top-p')).toHaveValue('0.9');
});
