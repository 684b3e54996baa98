import { readFileSync } from 'node:fs';
import type { Page } from '@playwright/test';
import { methodsDesign } from '../src/eval/plans.ts';
import { GALLERY, parseCases } from '../src/share/cases/case.ts';
import { decodeLink, encodeLink } from '../src/share/link.ts';
import { scriptedLab } from '../tests/support/scripted-study.ts';
import { chooseFile, openLogs, openSection, scriptedLog, setUp } from './support/evaluate.ts';
import {
  button,
  expect,
  expectAccessible,
  firstScreen,
  loadModel,
  openTab,
  question,
  region,
  setMaxTokens,
  share,
  test,
  textOf,
  typeValue,
} from './support/page.ts';

const gallery = parseCases(readFileSync(`public/${GALLERY}`, 'utf8'), GALLERY);
const recordedTau = firstScreen().runs[0].settings.tau.toFixed(2);
const tau = (page: Page) => page.getByLabel('Threshold τ, typed');

async function writeOwn(page: Page) {
  await page.goto('/');
  await expect(region(page, 'Draft')).toBeVisible();
  await question(page).fill('My own question');
  await setMaxTokens(page, 33);
  await page.getByLabel('Temperature').fill('0.5');
  await page.getByLabel('Seed', { exact: true }).fill('7');
  await page.getByText('Prompts', { exact: true }).click();
  await page.getByRole('textbox', { name: 'Critique' }).fill('My own prompt.');
}

async function expectOwn(page: Page) {
  await expect(question(page)).toHaveValue('My own question');
  await expect(region(page, 'What you opened')).toBeHidden();
  await expect(page.getByLabel('Max tokens')).toHaveValue('33');
  await expect(page.getByLabel('Seed', { exact: true })).toHaveValue('7');
  await expect(page.getByLabel('Critique', { exact: true }).and(page.locator('textarea'))).toHaveValue(
    'My own prompt.',
  );
  await expect(tau(page)).toHaveValue(recordedTau);
}

test('a case, a logged answer and a link leave the user’s settings alone, until they take them', async ({
  page,
  context,
}) => {
  await writeOwn(page);
  await test.step('a gallery case', async () => {
    await openTab(page, 'Cases');
    await button(page, gallery[0].title).click();
    await expect(button(page, 'Present')).toBeVisible();
    await openTab(page, 'Deliberate');
    await expectOwn(page);
  });

  await test.step('an answer that was always critiqued', async () => {
    await openTab(page, 'Evaluate');
    await openLogs(page, await scriptedLog('log.jsonl', methodsDesign(scriptedLab().settings, ['always'])));
    await expect(page.getByRole('list', { name: 'Logs' })).toBeVisible();
    await openSection(page, 'Questions');
    await button(page, /^Sum #11#/).click();
    await button(page, 'Open in Deliberate').click();
    await expect(tau(page)).toHaveValue('0.00');
    await expect(question(page)).toBeInViewport();
    await expectAccessible(page);
    await setUp(page);
    await expect(region(page, 'Experiment')).toContainText(`τ = ${recordedTau}`);
    await openTab(page, 'Deliberate');
    await button(page, 'Back to my work').click();
    await expectOwn(page);
  });

  const other = await context.newPage();
  await test.step('a link in a new tab, whose settings can be taken and given back', async () => {
    await other.goto(
      `/${readFileSync('tests/fixtures/formats/link-deliberate.txt', 'utf8').replace(/^[^#]*/, '')}`,
    );
    await expect(region(other, 'What you opened')).toContainText('Your own settings are not changed');
    const limit = await other.getByLabel('Max tokens').inputValue();
    expect(limit).not.toBe('33');
    await button(other, 'Use these settings').click();
    await expect(question(other)).toHaveValue('My own question');
    await expect(other.getByLabel('Max tokens')).toHaveValue(limit);
    await other.goBack();
    await button(other, 'Back to my work').click();
    await expectOwn(other);
  });
  await page.reload();
  await expectOwn(page);
});

test('a reload pins nothing, and keeps the experiment, its file and a faulty list @long', async ({
  page,
}) => {
  await page.goto('/');
  await typeValue(page, 'Window w', 4);
  await setUp(page);
  await chooseFile(page, 'quiz.csv', 'question;A;B;C;answer\nFirst?;x;y;z;1\nSecond?;x;y;z;2\n');
  await button(page, 'Answer form: 1-based').click();
  await button(page, 'Use quiz.csv').click();
  await page.getByLabel('Kind of experiment').selectOption('Sweep window × threshold');
  await page.getByLabel('Windows w').fill('5, 0');
  await openTab(page, 'Steer');
  await page.reload();
  await expect(page.getByRole('radio', { name: 'Trigger' })).toBeChecked();
  await openTab(page, 'Deliberate');
  await expect(page.getByText('This τ was picked for the recording.')).toBeVisible();
  await setUp(page);
  await expect(region(page, 'Experiment')).toContainText('of 2 questions from quiz.csv');
  await expect(page.getByLabel('Windows w')).toHaveValue('5, 0');
});

test('τ and the source of Δ follow a model that is loaded after a reload @long', async ({ page, hub }) => {
  await typeValue(page, 'Window w', 4);
  await page.reload();
  await loadModel(page);
  expect(hub.downloads()).not.toEqual([]);
  await expect(page.getByLabel('Window w, typed')).toHaveValue('4');
  await expect(page.getByText('so this τ is a guess')).toBeVisible();
  await openTab(page, 'Steer');
  await expect(page.getByRole('radio', { name: 'Own pair' })).toBeChecked();
});

test('a case keeps its “Wait,” answer, and its caption only at its own α', async ({ page }) => {
  await page.goto('/');
  await openTab(page, 'Steer');
  const waited = await textOf(page, '“Wait,”').textContent();
  await button(page, 'Share').click();
  await button(page, 'Save as a case').click();
  await expect(button(page, 'Saved in Cases')).toBeVisible();
  await page.keyboard.press('Escape');
  await openTab(page, 'Cases');
  await region(page, 'Your cases').getByRole('heading', { level: 3 }).click();
  await expect(textOf(page, '“Wait,”')).toHaveText(waited);
  expect((await decodeLink(await share(page))).caption.title).toMatch(/^Steer: /);
  const settingsOnly = await decodeLink(await share(page, 'Link to the settings only'));
  await typeValue(page, 'Strength α', 3);
  expect((await decodeLink(await share(page))).caption).toBeUndefined();

  await page.goto(`/${await encodeLink({ ...settingsOnly, caseId: 'of-another-browser' })}`);
  await expect(region(page, 'What you opened')).toContainText('names a case that is not in this browser');
  await expect(question(page)).toHaveValue(settingsOnly.snapshot.question.question);
});

test('Present shows each answer on a phone @long', async ({ page }) => {
  await page.setViewportSize({ width: 375, height: 667 });
  await page.goto('/');
  await openTab(page, 'Cases');
  for (const kind of ['steering-breaks', 'utd-fixes', 'wait-breaks']) {
    await button(page, gallery.find(({ mined }) => mined?.kind === kind).title).click();
    await button(page, 'Present').click();
    const texts = page.getByRole('dialog').locator('.prose');
    await button(page, 'Next step').click();
    await expect(texts.first()).toBeInViewport({ ratio: 0.5 });
    await button(page, 'Next step').click();
    await expect(texts.last()).toBeInViewport({ ratio: 0.5 });
    await page.keyboard.press('Escape');
    await button(page, 'All cases').click();
  }
});
