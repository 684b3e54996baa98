import { readFileSync } from 'node:fs';
import { GALLERY, parseCases } from '../src/share/cases/case.ts';
import { unpackScene } from '../src/share/snapshot.ts';
import { gridOf, stepsOf } from '../src/state/cases/talk.ts';
import { button, expect, expectAccessible, openTab, region, test } from './support/page.ts';

const gallery = parseCases(readFileSync(`public/${GALLERY}`, 'utf8'), GALLERY);

test('a speaker opens a steering case with no model, slides over its grid, and presents it', async ({
  page,
}) => {
  const at = gallery.findIndex(({ mined }) => mined?.kind === 'steering-breaks');
  const { title, note, snapshot } = gallery[at]!;
  const scene = unpackScene(snapshot);
  const { layer, alpha } = scene.settings;
  const row = gridOf(scene)
    .filter(({ settings }) => settings.layer === layer)
    .sort((a, b) => a.settings.alpha - b.settings.alpha);
  const steered = region(page, 'Steered');
  await page.goto('/');
  await openTab(page, 'Cases');
  await expect(region(page, 'Gallery').getByText(/^Picked from \d+ runs|Of \d+ questions/)).toHaveCount(
    gallery.length,
  );
  await expect(region(page, 'Gallery').getByText('Its prompts were edited.')).toHaveCount(4);
  await expect(
    region(page, 'Gallery').getByRole('listitem').filter({ hasText: 'One other word' }),
  ).toContainText(/Right: \(C\) 5\s*Wrong: \(B\) 4/);
  await expectAccessible(page);
  await button(page, title).click();
  await expect(steered).toContainText('Wrong');
  await expect(button(page, /^Run it here · up to 6\.2 GB$/)).toBeVisible();
  await expectAccessible(page);

  await page.getByRole('slider', { name: 'Strength α' }).press('ArrowLeft');
  const before = row[row.findIndex(({ settings }) => settings.alpha === alpha) - 1]!;
  await expect(steered.locator('.prose')).toHaveText(before.phases[0]!.text);

  await button(page, 'Present').click();
  const talk = page.getByRole('dialog');
  await expect(talk).toContainText(scene.question.question);
  await page.keyboard.press('ArrowRight');
  await expect(region(page, 'Vanilla')).toContainText('Right');
  await expect(steered).toBeHidden();
  for (let step = 2; step < stepsOf(scene, true).length; step++) await page.keyboard.press('PageDown');
  await expect(steered).toContainText('Wrong');
  await expect(talk.getByText(note)).toBeInViewport();
  await expectAccessible(page);
  await steered.locator('[data-index="2"]').click();
  const branching = page.getByRole('dialog').filter({ hasText: 'Or write your own' });
  await branching.click({ trial: true });
  await page.keyboard.press('PageDown');
  await page.keyboard.press('Escape');
  await expect(talk.getByText(note)).toBeVisible();
  await talk.focus();
  await page.keyboard.press('Space');
  await expect(talk).toContainText(gallery[at + 1]!.title);
  await page.keyboard.press('Escape');
  await expect(talk).toBeHidden();
});

test('a user mines a log, annotates a case, and takes it to another browser', async ({ page }) => {
  const own = region(page, 'Your cases');
  await page.goto('/');
  await openTab(page, 'Cases');
  await page.getByLabel('Mine logs').setInputFiles('tests/fixtures/formats/evaluation.jsonl');
  await region(page, 'Mine your logs').getByRole('heading', { level: 3 }).first().getByRole('button').click();
  await button(page, 'Annotate and save').click();
  await page.getByLabel('Title').fill('For <b>Monday</b>');
  await page.getByLabel('What to see').fill('It wavers.');
  await button(page, 'Save').click();
  await expect(button(page, 'Edit')).toBeVisible();
  await expect.poll(() => page.evaluate(() => history.state?.opened?.link.caption?.note)).toBe('It wavers.');
  await page.reload();
  await expect(page.getByText('It wavers.')).toBeVisible();

  await button(page, 'All cases').click();
  const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Export all').click()]);
  await own.getByRole('button', { name: 'For <b>Monday</b>' }).click();
  await button(page, 'Edit').click();
  await button(page, 'Delete').click();
  await button(page, 'Delete for good').click();
  await expect(own).toBeVisible();
  await expect(own.getByRole('listitem')).toHaveCount(0);

  await page.getByLabel('Import a file of cases').setInputFiles('package.json');
  await expect(page.getByRole('alert')).toContainText('package.json is not a file of cases');
  await page.getByLabel('Import a file of cases').setInputFiles(await download.path());
  await expect(page.getByText('It wavers.')).toBeVisible();

  await openTab(page, 'Deliberate');
  await page.goto('/');
  await expect(region(page, 'Draft')).toBeVisible();
  await button(page, 'Share').click();
  await button(page, 'Save as a case').click();
  await expect(button(page, 'Saved in Cases')).toBeVisible();
  await page.keyboard.press('Escape');
  await openTab(page, 'Cases');
  await expect(own.getByRole('listitem')).toHaveCount(2);
});
