import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import type { Page } from '@playwright/test';
import { cross, range } from 'd3-array';
import { DEFAULT_PROMPTS } from '../src/prompting/prompts.ts';
import { decodeLink, encodeLink } from '../src/share/link.ts';
import { DEFAULT_MODELS_RECORDING, FIRST_SCREEN, parseRecording } from '../src/share/recording.ts';
import { snapshotOf } from '../src/share/snapshot.ts';
import { haltingPoint, replay, wholeDraft } from '../src/utd/replay.ts';
import {
  button,
  expect,
  expectAccessible,
  firstScreen,
  loadModel,
  modelChip,
  openTab,
  question,
  receive,
  region,
  setMaxTokens,
  share,
  test,
  textOf,
  typeValue,
} from './support/page.ts';

const { runs } = firstScreen();
const defaultModelsRuns = parseRecording(readFileSync(`public/${DEFAULT_MODELS_RECORDING}`, 'utf8')).runs;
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
  await expect(button(page, /^Load SmolLM2 360M and run · \d+ MB$/)).toBeVisible();
  expect(urls.filter((url) => /\/hub\/|\.wasm/.test(url))).toEqual([]);
  const bytes = (await Promise.all(scripts)).reduce((sum, body) => sum + gzipSync(body).length, 0);
  expect(bytes).toBeGreaterThan(0);
  expect(bytes).toBeLessThanOrEqual(300_000);
});

test('the recording was made with the default prompts', () => {
  expect(DEFAULT_PROMPTS).toMatchObject(runs[0].settings.prompts);
});

test('the recording opens on a wrong draft that the critique mends', () => {
  const { model, initialGrade, grade } = runs[0];
  expect([model.name, initialGrade.correct, grade.correct]).toEqual([
    'HuggingFaceTB/SmolLM3-3B',
    false,
    true,
  ]);
});

function expectCritiques(recorded: typeof runs, moves: { window?: number; tau?: number }[]) {
  const points = new Set(
    recorded.filter(({ firedAt }) => firedAt !== null).map(({ phases }) => phases[0].tokens.length),
  );
  const draft = wholeDraft(recorded[0]);
  const reached = moves.map((move) => haltingPoint(replay(draft, { ...recorded[0].settings, ...move })));
  expect(new Set(reached.filter((point) => !points.has(point)))).toEqual(new Set([null]));
}

test('the recording has a critique wherever w or τ alone is moved to', () => {
  expectCritiques(runs, [
    ...range(1, 41).map((window) => ({ window })),
    ...range(301).map((tau) => ({ tau: tau / 100 })),
  ]);
});

test('the default model’s recording has a critique for every w and τ', () => {
  expectCritiques(
    defaultModelsRuns,
    cross(range(1, 41), range(0, 3, 0.05), (window, tau) => ({ window, tau: +tau.toFixed(2) })),
  );
});

test('τ replays the recording by pointer, keys and typing', async ({ page }) => {
  await page.goto('/');
  const draft = region(page, 'Draft');
  await expect(draft).toContainText(`Halted at token ${runs[0].firedAt! + 1}`);

  await expect(draft).toContainText(/Wrong: \(A\) the pig\s*On second thought\s*Right: \(C\) the whale/);

  const plot = (await page.locator('.chart-plot').boundingBox())!;
  await tauLine(page).hover();
  await page.mouse.down();
  await page.mouse.move(plot.x + 50, plot.y, { steps: 4 });
  await expect(draft).toContainText('Never above τ');
  await expect(region(page, 'Critique')).toBeHidden();
  await expect(draft).not.toContainText('On second thought');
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
  await expect(button(page, /^Load SmolLM2 360M and critique · /)).toBeVisible();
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
  const run = runs.find(({ settings }) => settings.layer === 13 && settings.alpha === 5)!;
  await expect(textOf(page, 'Steered')).toHaveText(run.phases[0]!.text);
});

test('the recording can be rerun on its own model, and hands settings over to another', async ({
  page,
  hub,
}) => {
  await expect(page.getByText('picked from 32 questions')).toBeVisible();
  await button(page, 'Rerun it…').click();
  await expect(button(page, 'Run it here · up to 6.2 GB')).toBeVisible();
  await expect(region(page, 'What you opened')).not.toContainText('you need');
  await button(page, 'Back to my work').click();
  await page.locator('.draft-text [data-index="11"]').click();
  await button(page, 'Rerun it on SmolLM3-3B…').click();
  await button(page, 'Back to my work').click();
  expect(hub.requests).toEqual([]);

  await setMaxTokens(page, 9);
  await openTab(page, 'Steer');
  await openTab(page, 'Deliberate');
  await loadModel(page);
  await expect(page.getByLabel('Max tokens')).toHaveValue('9');
  await expect(page.getByText('The model changed after the run below')).toBeVisible();
  await expect(page.getByRole('radiogroup', { name: 'Thinking' })).toHaveCount(0);
  await page.goBack();
  await expect(region(page, 'Steering')).toBeVisible();
  await expect(page.getByLabel('Max tokens')).toHaveValue('9');
});

test('a link without a result shows the recording of its model', async ({ page }) => {
  await page.goto('/');
  await expect(region(page, 'Draft')).toBeVisible();
  const asRecorded = await share(page, 'Link to the settings only');
  await question(page).fill('My own question');
  const own = await decodeLink(await share(page, 'Link to the settings only'));
  expect([own.snapshot.model, own.snapshot.settings.tau]).toEqual([undefined, null]);

  await receive(page, asRecorded);
  await expect(region(page, 'What you opened')).toBeVisible();
  await expect(textOf(page, 'Critique')).toHaveText(runs[0].phases[1].text);

  const [run] = defaultModelsRuns;
  const snapshot = snapshotOf({ ...run, runs: [], signals: [] });
  await receive(page, `/${await encodeLink({ tab: 'deliberate', snapshot })}`);
  await expect(textOf(page, 'Critique')).toHaveText(run.phases[1].text);
});

test('a visitor of an earlier release sees this recording, unless they chose something for its model', async ({
  page,
}) => {
  const [run] = defaultModelsRuns;
  for (const [byModel, shown, tau] of [
    [{}, runs[0], runs[0].settings.tau],
    [{ [run.model.name]: { tau: 0.3 } }, run, 0.3],
  ]) {
    const kept = {
      preferences: { general: {}, byModel, plan: {}, faultyLists: {} },
      model: run.model,
      advice: {},
    };
    await page.goto('/hub.json');
    await page.evaluate(
      (value) => {
        sessionStorage.clear();
        localStorage.setItem('thinktwice.preferences', JSON.stringify(value));
      },
      { state: kept, version: 1 },
    );
    await page.goto('/');
    await expect(textOf(page, 'Draft')).toHaveText(wholeDraft(shown).text);
    await expect(page.getByLabel('Threshold τ, typed')).toHaveValue(tau.toFixed(2));
  }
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

test('a rerun keeps the dragged τ, and jobs are not offered the recording’s thinking', async ({ page }) => {
  await page.goto('/');
  const thinking = page.getByRole('radiogroup', { name: 'Thinking' });
  await tauLine(page).press('ArrowUp');
  const dragged = await tauLine(page).getAttribute('aria-valuenow');
  expect(Number(dragged)).toBeGreaterThan(0.6);
  await button(page, 'Rerun it…').click();
  await expect(region(page, 'What you opened')).toBeVisible();
  await expect(tauLine(page)).toHaveAttribute('aria-valuenow', dragged!);
  await button(page, 'Back to my work').click();
  await expect(thinking).toBeVisible();
  await openTab(page, 'Train');
  await expect(page.getByText('Pairs in this browser')).toBeVisible();
  await expect(thinking).toHaveCount(0);
});

test('a visitor is told which model suits the device, and that thinking needs another', async ({ page }) => {
  await page.goto('/');
  await page.getByRole('radiogroup', { name: 'Thinking' }).getByRole('radio', { name: 'On' }).check();
  await expect(page.getByText('first choose a model that thinks')).toBeVisible();
  await modelChip(page).click();
  await expect(page.getByRole('radio', { name: /Suits this device/ })).toHaveAccessibleName(/^SmolLM2 360M/);
});
