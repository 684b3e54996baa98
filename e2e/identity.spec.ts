import { decodeLink, encodeLink } from '../src/share/link.ts';
import { tinyTriggerFile } from '../tests/support/tiny-trigger.ts';
import { dropFile } from './support/files.ts';
import {
  ask,
  button,
  expect,
  loadModel,
  modelChip,
  openTab,
  receive,
  region,
  setMaxTokens,
  share,
  test,
  textOf,
  TINY,
  typeValue,
} from './support/page.ts';
import { steeredText, vectorFile } from './support/steering.ts';
import { loadThinker } from './support/thinker.ts';

const ENCODER = 'google-bert/bert-base-uncased';

test('an answer stays with its vector, its maker and its model across a reload', async ({ page, hub }) => {
  const main = page.getByRole('main');
  await loadModel(page);
  expect(hub.downloads()).not.toEqual([]);
  await setMaxTokens(page, 8);
  await dropFile(main, 'a.gguf', vectorFile('a'));
  await expect(page.getByLabel('Which vector').locator(':checked')).toHaveText('a.gguf');
  await typeValue(page, 'Strength α', 30);
  await ask(page, 'Why?');
  const [a, b] = [await steeredText('Why?', 8, 30, 'a'), await steeredText('Why?', 8, 30, 'b')];
  expect(a).not.toBe(b);
  await expect(textOf(page, 'Steered')).toHaveText(a);
  await expect.poll(() => page.evaluate(() => history.state.own.made?.runs.length)).toBe(3);

  await page.reload();
  await expect(page.getByText('Run on this device')).toBeVisible();
  await expect(textOf(page, 'Steered')).toHaveText(a);
  await dropFile(main, 'b.gguf', vectorFile('b'));
  await expect(page.getByLabel('Which vector').locator(':checked')).toHaveText('b.gguf');
  await typeValue(page, 'Strength α', 30);
  await expect(region(page, 'Steered')).toContainText('This answer needs the model');
  await button(page, 'Load model and run · no download').click();
  await expect(textOf(page, 'Steered')).toHaveText(b);

  await page.reload();
  await loadThinker(page, { '<think>': ['</think>'] });
  await expect(page.getByText('The model changed after the run below')).toBeVisible();
});

test('a trigger’s name is never on another’s answer, and its links say where Δ came from @long', async ({
  page,
  hub,
}) => {
  const site = page.url();
  await openTab(page, 'Train');
  const trigger = tinyTriggerFile(TINY, { name: ENCODER, revision: hub.commitOf(ENCODER) });
  await dropFile(page.getByRole('main'), 'mine.safetensors', trigger);
  await button(page, 'Steer with it').click();
  await expect(region(page, 'Steered')).toContainText(/mine.*This answer needs the model/);

  await loadModel(page);
  await setMaxTokens(page, 6);
  await button(page, /^Get the encoder/).click();
  await expect(button(page, /^Get the encoder|Cancel/)).toBeHidden();
  await page.getByRole('radio', { name: 'Mean', exact: true }).check();
  await ask(page, 'Why?');
  await expect(region(page, 'Steered')).toContainText('‖α·Δ‖ is');
  const mean = await decodeLink(await share(page));
  await page.getByRole('radio', { name: 'None' }).check();
  await typeValue(page, 'Strength α', 0);
  await expect(region(page, 'Steered')).toContainText('‖α·Δ‖ is 0.0');
  await expect(button(page, 'Run')).toBeVisible();
  const unsteered = await decodeLink(await share(page));

  // An earlier release's link has only its runs to tell the origin by.
  await receive(page, site + (await encodeLink({ ...mean, delta: undefined })));
  await expect(page.getByRole('radio', { name: 'Trigger' })).toBeChecked();
  await expect(page.getByRole('radio', { name: 'Mean', exact: true })).toBeChecked();
  await expect(textOf(page, 'Steered')).toBeVisible();

  unsteered.delta.file.hash = 'of a trigger that is not here';
  await receive(page, site + (await encodeLink(unsteered)));
  const runButtons = page.getByRole('main').getByRole('button', { name: /run/i });
  await expect(runButtons).toHaveText([/Run it here · no download/]);
  await runButtons.click();
  await expect(region(page, 'Rerun against the recording')).toContainText(/α 0: the same text/);
  await modelChip(page).click();
  await expect(page.getByRole('radiogroup', { name: 'Model', exact: true })).not.toContainText('Stored');
});

test('a critique that was stopped is not shown as finished @long', async ({ page }) => {
  await page.goto('/');
  // Its words follow one another at random, and never end a turn.
  const words = [...'abcdefghijklmnop'].map((letter) => ` ${letter}${letter}`);
  await loadThinker(page, Object.fromEntries(['<think>', ...words].map((word) => [word, words])));
  await setMaxTokens(page, 4000);
  await page.getByLabel('Temperature').fill('1');
  await typeValue(page, 'Threshold τ', 0);
  await page.getByRole('textbox', { name: 'Question', exact: true }).fill('Why?');
  await button(page, 'Run').click();
  await expect(textOf(page, 'Critique')).toBeVisible();
  await button(page, 'Stop').click();
  await expect(region(page, 'Critique')).toContainText(/tokens?, unfinished/);
  await expect(page.getByText('There is no finished critique')).toBeVisible();
});
