import {
  ask,
  button,
  expect,
  expectAccessible,
  loadModel,
  openTab,
  receive,
  region,
  setMaxTokens,
  share,
  test,
  textOf,
  typeValue,
} from './support/page.ts';
import { loadThinker } from './support/thinker.ts';

const radio = (page, name: string) => page.getByRole('radio', { name, exact: true });

const GRAMMAR = {
  '<think>': ['Hm'],
  Hm: [', so'],
  ', so': ['</think>'],
  '</think>': [' It is 4.', ' It is 5.'],
};

test('a gate and a second thought are chosen apart, and a vote’s link shows its tally', async ({
  page,
  hub,
}) => {
  await loadThinker(page, GRAMMAR);
  await radio(page, 'Vote').check();
  await radio(page, 'Agreement').check();
  await page.getByLabel('Samples', { exact: true }).fill('8');
  await typeValue(page, 'Threshold τ', 0);
  await ask(page, 'What is 2 + 2?');
  const tally = page.getByRole('list', { name: 'Tally' }).getByRole('listitem');
  await expect(tally).toHaveCount(2);
  const counts = Object.fromEntries(
    (await tally.allTextContents()).map(([answer, count]) => [answer, Number(count)]),
  );
  expect(counts['4'] + counts['5']).toBe(8);
  await expect(region(page, 'Draft')).toContainText(`the signal reached ${(counts['5'] / 8).toFixed(2)}`);
  await expect(page.locator('.cost')).toContainText('45 tokens');
  await expectAccessible(page);
  const link = await share(page);

  await radio(page, 'P(true)').check();
  await radio(page, '“Wait,”').check();
  await typeValue(page, 'Threshold τ', 0);
  await button(page, 'Measure it').click();
  await expect(region(page, '“Wait,”')).toContainText('Wait,');
  await expect(page.locator('.cost')).toContainText(/signal \d+/);

  await radio(page, 'Budget').check();
  await typeValue(page, 'Limit on the thinking', 2);
  await button(page, 'Run').click();
  await expect(region(page, 'Budget')).toContainText('closed for the model after 2 tokens');
  await expect(textOf(page, 'Left to think')).toHaveText(['Hm, so', 'It is 4.']);
  await expectAccessible(page);
  await receive(page, await share(page));
  await expect(region(page, 'Budget')).toContainText('closed for the model after 2 tokens');

  await receive(page, link);
  await expect(tally).toHaveCount(2);
  await typeValue(page, 'Threshold τ', 1);
  await expect(page.getByText('at the cost of 40 tokens for the signal')).toBeVisible();
  expect(hub.requests).toEqual([]);
});

test('Evaluate replays any signal with any second thought, and measures one that a log lacks', async ({
  page,
  hub,
}) => {
  await loadModel(page);
  await setMaxTokens(page, 3);
  await openTab(page, 'Evaluate');
  await openTab(page, 'Set up');
  await page.getByRole('group', { name: 'Think again, always' }).getByLabel('Vote').check();
  await page.getByRole('group', { name: 'Think again if unsure' }).getByLabel('Critique').uncheck();
  await button(page, 'Run').click();
  await expect(region(page, 'Accuracy against total tokens')).toContainText('Vote if unsure');
  await expect(page.getByText('80 done, 0 failed').first()).toBeVisible();

  await openTab(page, 'Thresholds');
  await page.getByRole('group', { name: 'More signals' }).getByRole('button', { name: 'P(true)' }).click();
  await expect(
    page.getByRole('group', { name: 'More signals' }).getByRole('button', { name: 'P(true)' }),
  ).toBeHidden();
  await page.getByRole('radiogroup', { name: 'Gate on' }).getByLabel('P(true)').check();
  await page.getByRole('radiogroup', { name: 'Then' }).getByLabel('Vote').check();
  await typeValue(page, 'Replay τ', 0);
  await page.locator('.readout div', { hasText: 'Fired %' }).getByRole('button', { name: /100/ }).click();
  await page.getByRole('dialog').locator('.question-text').first().click();
  await expect(page.getByRole('dialog')).toContainText('Sample 5');
  await page.keyboard.press('Escape');
  await expect(region(page, 'Every gate with every second thought').getByRole('row')).toHaveCount(1 + 3 * 4);
  await expectAccessible(page);
  expect(hub.requests).not.toEqual([]);
});
