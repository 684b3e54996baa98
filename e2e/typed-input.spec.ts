import { setUp } from './support/evaluate.ts';
import { downloaded, dropFile } from './support/files.ts';
import {
  ask,
  button,
  expect,
  firstScreen,
  loadModel,
  openTab,
  setMaxTokens,
  test,
  textOf,
  typeValue,
} from './support/page.ts';

test('the options editor follows its question, and the key its option @long', async ({ page }) => {
  await page.goto('/');
  await expect(page.getByText('Recorded run', { exact: true })).toBeVisible();
  const question = page.getByRole('textbox', { name: 'Question', exact: true });
  const [options, key] = [
    page.getByRole('textbox', { name: 'Options' }),
    page.getByLabel('Right answer', { exact: true }),
  ];
  await question.fill('Which planet is nearest the Sun?');
  await button(page, 'Options and answer').click();
  await options.fill('Venus\nMercury\nMars\n');
  await key.selectOption('(B) Mercury');
  await expect(options).toHaveValue('Venus\nMercury\nMars\n');
  await options.fill('Mercury\nMars');
  await expect(key.locator(':checked')).toHaveText('(A) Mercury');
  await expect.poll(() => page.evaluate(() => JSON.stringify(history.state))).toContain('["Mercury","Mars"]');
  await expect(page).toHaveURL(/#/);
  await page.goBack();
  await expect(options).toHaveValue(firstScreen().runs[0].question.choices.join('\n'));
  await page.goForward();
  await expect(options).toHaveValue('Mercury\nMars');
  await question.fill('Why is ice slippery?');
  await expect(options).toHaveValue('');
  await expect(key).toHaveValue('');
});

test('a whole number may have its thousands set apart', async ({ page }) => {
  await page.goto('/');
  for (const typed of ['2,000', '2.000', '2 000']) {
    await setMaxTokens(page, 8);
    await setMaxTokens(page, typed);
    await page.getByLabel('Max tokens').blur();
    await expect(page.getByLabel('Max tokens')).toHaveValue('2000');
  }
});

test('a list that can’t be used stays as typed, and holds up the run', async ({ page, hub }) => {
  await loadModel(page);
  expect(hub.downloads()).not.toEqual([]);
  await setUp(page);
  await button(page, /^When is it worth the tokens/).click();
  const [windows, taus] = [page.getByLabel('Windows w'), page.getByLabel('Thresholds τ')];
  await taus.fill('0,6; 0,8');
  await windows.fill('');
  await windows.pressSequentially('5, 10, 0, 20');
  await button(page, 'Run').click();
  await expect(page.getByText('Windows w: List whole numbers from 1 to 1000')).toBeVisible();
  await expect(windows).toHaveValue('5, 10, 0, 20');
  await expect(taus).toHaveValue('0.6, 0.8');
});

test('a vector that is saved and opened again steers as it did @long', async ({ page, hub }) => {
  await loadModel(page);
  expect(hub.downloads()).not.toEqual([]);
  await openTab(page, 'Steer');
  await setMaxTokens(page, 12);
  await page.getByRole('radio', { name: 'Own pair' }).check();
  await typeValue(page, 'Strength α', 3);
  await ask(page, 'Why?');
  const file = await downloaded(page, button(page, 'Export the Steered vector'));
  const answer = await textOf(page, 'Steered').textContent();
  const length = await page.getByRole('row', { name: /^‖α·Δ‖/ }).textContent();

  await dropFile(page.getByRole('main'), 'saved.gguf', file);
  await expect(page.getByLabel('Strength α, typed')).toHaveValue('1.00');
  await expect(page.getByRole('row', { name: /^‖α·Δ‖/ })).toHaveText(length!);
  await expect(textOf(page, 'Steered')).toHaveText(answer!);
});
