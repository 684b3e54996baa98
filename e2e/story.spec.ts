import {
  ask,
  button,
  expect,
  loadModel,
  modelChip,
  openTab,
  region,
  setMaxTokens,
  test,
  textOf,
  typeValue,
} from './support/page.ts';

test('a newcomer loads a real model, sees it think twice, branches, and steers it', async ({ page }) => {
  const settled = () => expect(button(page, 'Run')).toBeVisible();
  await page.goto('/');
  await loadModel(page, 'HuggingFaceTB/SmolLM2-135M-Instruct');
  await expect(modelChip(page)).toContainText('SmolLM2-135M-Instruct wasm · q8');

  await setMaxTokens(page, 14);
  await typeValue(page, 'Window w', 4);
  await typeValue(page, 'Threshold τ', 0.3);
  await ask(page, 'Why do cats purr?');
  await expect(page.getByText('Run on this device')).toBeVisible();
  await expect(textOf(page, 'Draft')).toContainText(/cats/i);
  await expect(region(page, 'Draft')).toContainText(/Halted at token \d+/);
  await expect(textOf(page, 'Critique')).toContainText(/\w+ \w+/);
  await expect(textOf(page, 'Refined answer')).toContainText(/\w+ \w+/);
  const draft = (await textOf(page, 'Draft').textContent())!;

  await expect(page.getByRole('figure', { name: 'Belief through the whole run' })).toContainText(/settled/i);
  await region(page, 'Draft').locator('[data-index="3"]').click();
  await button(page, 'Carry on').click();
  await expect(region(page, '“Wait,”')).toContainText(/settled/i);
  await expect(textOf(page, '“Wait,”')).toContainText(/Wait, \w+/);
  await button(page, 'Prune “Wait,”').click();

  await button(page, 'Paper’s values').click();
  await expect(region(page, 'Draft')).toContainText('Never above τ');
  await typeValue(page, 'Threshold τ', 0);
  await page.getByRole('radio', { name: 'At the end' }).check();
  await button(page, 'Critique from here').click();
  await settled();
  await expect(textOf(page, 'Refined answer')).toContainText(/\w+ \w+/);
  await expect(textOf(page, 'Draft')).toHaveText(draft);

  await openTab(page, 'Steer');
  await typeValue(page, 'Strength α', 0);
  await button(page, 'Run').click();
  await settled();
  await expect(textOf(page, 'Vanilla')).toHaveText(draft);
  await expect(textOf(page, '“Wait,”')).toContainText(/^Wait,./s);
  await expect(textOf(page, 'Steered')).toHaveText(draft);

  await typeValue(page, 'Layer', 10);
  await page.getByRole('slider', { name: 'Strength α' }).press('End');
  await expect(region(page, 'Steered')).toContainText('5 × Δ added at layer 10');
  await settled();
  await expect(region(page, 'Steered')).toContainText(/‖α·Δ‖ is \d+%/);
  await expect(region(page, 'What Δ does')).toContainText(/The whole answer: −\d/);
  const steered = (await textOf(page, 'Steered').textContent())!;
  expect(steered).not.toBe(draft);

  // Settings that were seen come back with no run, so this does not wait.
  await typeValue(page, 'Strength α', -5);
  await typeValue(page, 'Strength α', 5);
  expect(await textOf(page, 'Steered').textContent()).toBe(steered);
  expect(await button(page, 'Run').isVisible()).toBe(true);
});
