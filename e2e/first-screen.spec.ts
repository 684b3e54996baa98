import { gzipSync } from 'node:zlib';
import type { Page } from '@playwright/test';
import { cross, range } from 'd3-array';
import { DEFAULT_PROMPTS } from '../src/prompting/prompts.ts';
import { FIRST_SCREEN } from '../src/share/recording.ts';
import { haltingPoint, replay, wholeDraft } from '../src/utd/replay.ts';
import {
  button,
  expect,
  expectAccessible,
  firstScreen,
  modelChip,
  openTab,
  region,
  test,
  textOf,
  typeValue,
} from './support/page.ts';

const { runs } = firstScreen();
const tauLine = (page: Page) => page.getByRole('slider', { name: 'τ line' });

test('shows a labelled recording in under 300 kB of script, and asks for no model', async ({ page }) => {
  const urls: string[] = [];
  const scripts: Promise<Buffer>[] = [];
  page.on('response', (response) => {
    urls.push(response.url());
    if (/\.m?js$/.test(response.url())) scripts.push(response.body());
  });
  await page.goto('/', { waitUntil: 'networkidle' });
  await expect(page.getByText('Recorded run', { exact: true })).toBeVisible();
  await expect(textOf(page, 'Draft')).toHaveText(wholeDraft(runs[0])!.text);
  await expect(button(page, /^Load model and run · \d+ MB$/)).toBeVisible();
  expect(urls.filter((url) => /\/hub\/|\.wasm/.test(url))).toEqual([]);
  const bytes = (await Promise.all(scripts)).reduce((sum, body) => sum + gzipSync(body).length, 0);
  expect(bytes).toBeGreaterThan(0);
  expect(bytes).toBeLessThanOrEqual(300_000);
});

test('the recording was made with the default prompts', () => {
  expect(DEFAULT_PROMPTS).toMatchObject(runs[0].settings.prompts);
});

test('the recording has a critique for every w and τ', () => {
  const points = new Set(
    runs.filter(({ firedAt }) => firedAt !== null).map(({ phases }) => phases[0].tokens.length),
  );
  const draft = wholeDraft(runs[0]);
  const reached = cross(range(1, 41), range(0, 3, 0.05), (window, tau) =>
    haltingPoint(replay(draft, { ...runs[0].settings, window, tau: +tau.toFixed(2) })),
  );
  expect(new Set(reached.filter((point) => !points.has(point)))).toEqual(new Set([null]));
});

test('τ replays the recording by pointer, keys and typing', async ({ page }) => {
  await page.goto('/');
  const draft = region(page, 'Draft');
  await expect(draft).toContainText(`Halted at token ${runs[0].firedAt! + 1}`);

  const plot = (await page.locator('.chart-plot').boundingBox())!;
  await tauLine(page).hover();
  await page.mouse.down();
  await page.mouse.move(plot.x + 50, plot.y, { steps: 4 });
  await expect(draft).toContainText('Never above τ');
  await expect(region(page, 'Critique')).toBeHidden();
  await page.mouse.up();
  await tauLine(page).press('Home');
  await expect(draft).toContainText('Halted at token 10');

  const halted = runs.filter(({ settings }) => settings.method === 'utd' && settings.halt === 'now');
  expect(halted.length).toBeGreaterThan(2);
  for (const { settings, phases } of halted.filter((_, at) => at % 8 === 0)) {
    await typeValue(page, 'Window w', settings.window);
    await typeValue(page, 'Threshold τ', settings.tau!);
    await expect(textOf(page, 'Critique')).toHaveText(phases[1]!.text);
    await expect(textOf(page, 'Refined answer')).toHaveText(phases[2]!.text);
  }
  await typeValue(page, 'Window w', runs[0].settings.window);
  await typeValue(page, 'Threshold τ', runs[0].settings.tau!);
  await button(page, 'Diff').click();
  await expect(region(page, 'Refined answer').locator('del, ins').first()).toBeVisible();

  await typeValue(page, 'Threshold τ', 0);
  const unrecorded = range(41, 100).find((point) => halted.every(({ firedAt }) => firedAt !== point - 1));
  await typeValue(page, 'Window w', unrecorded);
  await expect(button(page, /^Load model and critique · /)).toBeVisible();
  await page.getByRole('radio', { name: 'At the end' }).check();
  await expect(textOf(page, 'Critique')).toHaveText(
    runs.find(({ settings }) => settings.halt === 'end')!.phases[1]!.text,
  );
});

test('text, curve and alternatives point at the same token', async ({ page }) => {
  await page.goto('/');
  const { tokens } = wholeDraft(runs[0])!;
  const alternatives = page.getByRole('group', { name: 'Likeliest tokens' });
  await page.locator('.draft-text [data-index="3"]').hover();
  await expect(alternatives).toContainText('Token 4');
  await expect(alternatives.getByRole('listitem')).toHaveCount(5);

  const plot = (await page.locator('.chart-plot').boundingBox())!;
  await page.mouse.move(plot.x + (plot.width * 20.5) / tokens.length, plot.y + 5);
  await expect(page.locator('.pointed')).toHaveAttribute('data-index', '20');
  await page.locator('.draft-text').press('ArrowRight');
  await expect(alternatives).toContainText('Token 22');
});

test('the steering sliders snap to the recorded grid', async ({ page }) => {
  await page.goto('/');
  await openTab(page, 'Steer');
  await page.getByRole('slider', { name: 'Layer' }).press('ArrowLeft');
  await page.getByRole('slider', { name: 'Strength α' }).press('End');
  const run = runs.find(({ settings }) => settings.layer === 8 && settings.alpha === 5)!;
  await expect(textOf(page, 'Steered')).toHaveText(run.phases[0]!.text);
});

test('markup in a model’s output stays text', async ({ page }) => {
  const markup = '<img src=x onerror="document.title=1"><b>bold</b>';
  const json = JSON.parse(JSON.stringify(firstScreen(), (key, value) => (key === 'text' ? markup : value)));
  await page.route(`**/${FIRST_SCREEN}`, (route) => route.fulfill({ json }));
  await page.goto('/');
  for (const [tab, card] of [
    ['Deliberate', 'Refined answer'],
    ['Steer', 'Steered'],
  ] as const) {
    await openTab(page, tab);
    await expect(textOf(page, card)).toContainText(markup);
    await expect(page.locator('main img, .prose b')).toHaveCount(0);
  }
});

for (const [colorScheme, width] of [
  ['light', 1440],
  ['dark', 360],
] as const) {
  test(`is accessible and fits, ${colorScheme} at ${width} pixels`, async ({ page }) => {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 900 });
    await page.goto('/');
    for (const [tab, card] of [
      ['Deliberate', 'Critique'],
      ['Steer', 'Steered'],
    ] as const) {
      await openTab(page, tab);
      await expect(textOf(page, card)).toBeVisible();
      await page.getByText('Prompts', { exact: true }).click();
      await expectAccessible(page);
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(width);
    }
    await modelChip(page).click();
    await expectAccessible(page);
  });
}
