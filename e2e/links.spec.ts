import { readFileSync } from 'node:fs';
import { decodeLink, encodeLink } from '../src/share/link.ts';
import { downloaded, dropFile } from './support/files.ts';
import {
  ask,
  button,
  expect,
  expectAccessible,
  firstScreen,
  loadModel,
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

test('a link shows its result with no model, and reruns with its own Δ', async ({ page, hub }) => {
  const site = page.url();
  await loadModel(page);
  await setMaxTokens(page, 8);
  await typeValue(page, 'Window w', 2);
  await typeValue(page, 'Threshold τ', 0);
  await ask(page, 'Is <img src=x onerror=alert(1)> text?');
  await expect(textOf(page, 'Refined answer')).toBeVisible();
  const refined = (await textOf(page, 'Refined answer').textContent())!;
  const deliberated = await share(page);
  await openTab(page, 'Steer');
  await button(page, 'Run').click();
  await expect(region(page, 'Steered')).toContainText('‖α·Δ‖');
  await expect(button(page, 'Run')).toBeVisible();
  const steered = (await textOf(page, 'Steered').textContent())!;
  const steeredLink = await share(page);

  const asked: string[] = [];
  const hubRequests = hub.requests.length;
  page.on('request', (request) => asked.push(request.url()));
  await receive(page, deliberated);
  await expect(textOf(page, 'Refined answer')).toHaveText(refined);
  await expect(question(page)).toHaveValue(/<img src=x/);
  await expect(page.getByRole('radio', { name: 'Entropy' })).toBeDisabled();
  await typeValue(page, 'Window w', 3);
  await expect(region(page, 'Draft')).toContainText('Halted at token 3');
  expect(asked.filter((url) => !url.startsWith(site) || /\/hub\/|\.wasm/.test(url))).toEqual([]);

  expect(hub.requests).toHaveLength(hubRequests);

  // The receiver has no trigger, and the vanilla answer is made to differ at its third token.
  const link = (await decodeLink(steeredLink))!;
  link.snapshot.settings.source = 'trigger';
  link.snapshot.model!.backend = 'cuda';
  const vanilla = link.snapshot.runs.find(({ settings }) => settings.method === 'vanilla')!;
  vanilla.phases[0]!.tokens.text[2] = ' elsewhere';
  await receive(page, site + (await encodeLink(link)));
  await expect(textOf(page, 'Steered')).toHaveText(steered);
  await button(page, 'Run it here · no download').click();
  const comparison = region(page, 'Rerun against the recording');
  await expect(comparison).toContainText(/Steer, layer \d+, α 1: the same text/);
  await expect(comparison).toContainText('Vanilla: the runs first differ at token 3');
  await expect(comparison.getByRole('row', { name: 'Backend cuda wasm' })).toBeVisible();
  await expectAccessible(page);
});

test('the address follows the settings, through back and reload @long', async ({ page }) => {
  const window = page.getByLabel('Window w, typed');
  const moved = async (change: () => Promise<unknown>) => {
    const before = page.url();
    await change();
    await expect(page).not.toHaveURL(before);
  };
  await page.goto('/');
  await expect(region(page, 'Draft')).toBeVisible();
  expect(page.url()).not.toContain('#');
  await moved(() => window.fill('4'));
  await moved(() => window.fill('5'));
  await moved(() => openTab(page, 'Steer'));
  await moved(() => question(page).fill('Why not?'));
  await page.reload();
  await expect(question(page)).toHaveValue('Why not?');
  await expect(region(page, 'What you opened')).toBeHidden();
  await page.goBack();
  await expect(question(page)).toHaveValue(firstScreen().runs[0].question.question);
  await expect(textOf(page, 'Steered')).toBeVisible();
  await page.goBack();
  await expect(window).toHaveValue('5');
  await page.goBack();
  await expect(window).toHaveValue('10');

  await button(page, 'Share').click();
  const link = await page.getByLabel('Link to this result').inputValue();
  await expectAccessible(page);
  await receive(page, link.slice(0, -200));
  await expect(page.getByRole('alert')).toContainText('This link was cut short');
  await expect(region(page, 'Draft')).toBeVisible();
  await receive(page, link);
  await expect(button(page, /^Run it here · up to 6\.2 GB$/)).toBeVisible();
});

test('an evaluation is shared as its settings, or as a log to drop on the page', async ({ page }) => {
  const log = readFileSync('tests/fixtures/formats/evaluation.jsonl', 'utf8');
  await page.goto('/');
  await expect(region(page, 'Draft')).toBeVisible();
  await dropFile(region(page, 'Draft'), 'theirs.jsonl', log);
  await expect(region(page, 'Results')).toBeVisible();
  await button(page, 'Share').click();
  const address = await page.getByLabel('Link to the settings only').inputValue();
  expect(String(await downloaded(page, button(page, 'Download the log')))).toBe(log);

  const link = (await decodeLink(address))!;
  link.plan!.alphas = [0.25, 7];
  link.plan!.type = 'steering';
  await receive(page, `/${await encodeLink(link)}`);
  await expect(region(page, 'What you opened')).toContainText('The plan is for the questions of');
  expect((await decodeLink(await share(page, 'Link to the settings only')))!.plan).toEqual(link.plan);
});
