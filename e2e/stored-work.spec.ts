import type { Page } from '@playwright/test';
import { methodsDesign } from '../src/eval/plans.ts';
import { newReview } from '../src/retrace/review.ts';
import { scriptedLab } from '../tests/support/scripted-study.ts';
import { exportedReport, openLogs, pickMethods, scriptedLog, setUp } from './support/evaluate.ts';
import { downloaded, fileOf } from './support/files.ts';
import {
  button,
  expect,
  expectAccessible,
  loadModel,
  openTab,
  region,
  setMaxTokens,
  test,
} from './support/page.ts';

const desk = (page: Page) => page.getByRole('group', { name: 'Trace under review' });

async function openTraces(page: Page) {
  await page.goto('/');
  await openTab(page, 'Train');
  await page.getByRole('radio', { name: 'A model that critiques itself' }).check();
  await button(page, 'See model-written examples').click();
  await expect(button(page, /reviewing$/)).toBeEnabled();
}

async function review(page: Page, keys: string) {
  await button(page, /reviewing$/).click();
  await expect(desk(page)).toBeFocused();
  for (const key of keys) await page.keyboard.press(key);
}

/** Leaves `room` bytes. Gives the way to undo that. */
async function fillStorage(page: Page, room = 0) {
  const devtools = await page.context().newCDPSession(page);
  const { origin } = new URL(page.url());
  const { usage } = await devtools.send('Storage.getUsageAndQuota', { origin });
  await devtools.send('Storage.overrideQuotaForOrigin', { origin, quotaSize: room ? usage + room : 1 });
  return () => devtools.send('Storage.overrideQuotaForOrigin', { origin });
}

const savedReview = async (page: Page) =>
  JSON.parse(String(await downloaded(page, button(page, 'Save the review'))));

test('two tabs add to one review, and no file overwrites its verdicts', async ({ page, context }) => {
  const other = await context.newPage();
  await Promise.all([openTraces(page), openTraces(other)]);
  await review(page, 'aaaar');
  await expect(button(other, 'Go on reviewing')).toBeVisible();
  await review(other, 'r');
  for (const tab of [page, other]) await expect(desk(tab)).toContainText('4 accepted, 2 rejected');

  const saved = await savedReview(other);
  const open = (content: object) =>
    page.getByLabel('Open a review').setInputFiles(fileOf('theirs.json', JSON.stringify(content)));
  await open({
    ...saved,
    verdicts: Object.fromEntries(Object.keys(saved.verdicts).map((key) => [key, 'reject'])),
  });
  await expect(page.getByText('theirs.json differs from you on 4 of its traces')).toBeVisible();
  await open({ ...newReview('other.jsonl'), verdicts: { '0123456789abcdef': 'accept' } });
  await expect(page.getByRole('alert')).toContainText('reviews other traces than those in traces.jsonl');
  await button(page, 'Close this message').click();
  await expect(page.getByRole('alert')).toHaveCount(0);
  expect(await savedReview(page)).toEqual(saved);
});

test('verdicts that the browser has no room for stay on screen, and can be saved @long', async ({ page }) => {
  await openTraces(page);
  await review(page, 'a');
  // Chromium trusts the room that it last saw for half a minute, so a lower quota would not reach IndexedDB.
  const put = await page.evaluateHandle(() => IDBObjectStore.prototype.put);
  await page.evaluate(() => {
    IDBObjectStore.prototype.put = () => {
      throw new DOMException('', 'QuotaExceededError');
    };
  });
  for (const key of 'rr') await page.keyboard.press(key);
  await expect(page.getByRole('alert')).toContainText(
    'Storage is full. Your latest verdicts are only in this tab',
  );
  expect(Object.values((await savedReview(page)).verdicts).sort()).toEqual(['accept', 'reject', 'reject']);
  await page.evaluate((real) => void (IDBObjectStore.prototype.put = real), put);
  await desk(page).press('a');
  await expect(page.getByRole('alert')).toHaveCount(0);
  await openTraces(page);
  await review(page, '');
  await expect(desk(page)).toContainText('2 accepted, 2 rejected');
});

test('with storage full, a result stays on screen and can be saved, and a log can be deleted @long', async ({
  page,
  hub,
}) => {
  await loadModel(page);
  expect(hub.downloads()).not.toEqual([]);
  await setUp(page);
  await setMaxTokens(page, 24);
  await pickMethods(page, 'vanilla', 'wait');
  await fillStorage(page, 30_000);
  await button(page, 'Run').click();
  await expect(page.getByRole('alert')).toContainText('Storage is full');
  await expect(region(page, 'Results')).toContainText(/Runs: [1-9]\d* done/);
  expect(String(await exportedReport(page, 'Every run, as CSV'))).toContain('vanilla');

  const makeRoom = await fillStorage(page);
  await openTab(page, 'Deliberate');
  await button(page, 'Share').click();
  await button(page, 'Save as a case').click();
  await expect(page.getByRole('dialog').getByRole('alert')).toContainText('Storage is full');
  expect(String(await downloaded(page, button(page, 'Download a file')))).toContain('thinktwice-cases');
  await page.keyboard.press('Escape');
  await openTab(page, 'Evaluate');
  await button(page, /^Delete built-in/).click();
  await expect(page.getByRole('list', { name: 'Logs' })).toBeHidden();
  await makeRoom();
  await button(page, 'Undo').click();
  await expect(page.getByRole('list', { name: 'Logs' })).toContainText('unfinished');
});

test('a deleted log can be put back, and another tab sees both @long', async ({ page, context }) => {
  const other = await context.newPage();
  for (const tab of [other, page]) {
    await tab.goto('/');
    await openTab(tab, 'Evaluate');
  }
  const listed = (tab: Page) => tab.getByRole('list', { name: 'Logs' }).getByRole('listitem');
  for (const method of ['wait', 'always'])
    await openLogs(page, await scriptedLog('log.jsonl', methodsDesign(scriptedLab().settings, [method])));
  await expect(listed(other)).toHaveCount(2);
  await button(page, /^Delete sums/)
    .first()
    .dblclick({ delay: 100 });
  await expect(page.getByRole('status').filter({ hasText: 'Deleted' })).toBeVisible();
  await expect(listed(other)).toHaveCount(1);
  await expectAccessible(page);
  await button(page, 'Undo').click();
  for (const tab of [page, other]) await expect(listed(tab)).toHaveCount(2);
});

test('a case’s editor keeps its text when closed, and a deleted case can be put back @long', async ({
  page,
}) => {
  await page.goto('/');
  await openTab(page, 'Cases');
  await region(page, 'Gallery').getByRole('heading', { level: 3 }).first().click();
  await button(page, 'Annotate and save').click();
  await page.getByLabel('Title').fill('Mine');
  await page.keyboard.press('Escape');
  await button(page, 'Annotate and save').click();
  await expect(page.getByLabel('Title')).toHaveValue('Mine');
  await button(page, 'Save').click();
  await button(page, 'Edit').click();
  await button(page, 'Delete').click();
  await expect(region(page, 'Your cases')).not.toContainText('Mine');
  await button(page, 'Undo').click();
  await expect(region(page, 'Your cases').getByRole('button', { name: 'Mine' })).toBeVisible();
});
