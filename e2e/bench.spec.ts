import { button, expect, expectAccessible, loadModel, test, TINY } from './support/page.ts';

test('benchmarks the loaded model, stops when asked, and copies the result', async ({
  page,
  context,
  hub,
}) => {
  await context.grantPermissions(['clipboard-read', 'clipboard-write']);
  await button(page, 'Benchmark this device').click();
  await expect(button(page, /^Load the model · \d+ MB$/)).toBeVisible();
  await button(page, 'Close').click();
  expect(hub.downloads()).toEqual([]);

  await loadModel(page);
  const downloads = hub.downloads().length;
  await button(page, 'Benchmark this device').click();
  // Both clicks are made in one task, since the tiny model may finish before Playwright finds Cancel.
  await button(page, 'Start').evaluate(async (start: HTMLElement) => {
    start.click();
    await Promise.resolve();
    document.querySelector<HTMLElement>('.dialog .progress button')!.click();
  });
  await button(page, 'Start').click();
  await expect(button(page, 'Measure again')).toBeVisible();
  await expect(page.getByRole('row', { name: /^Grid time against/ })).toContainText(/≤1\.20×: (met|missed)/);
  await expectAccessible(page);

  await button(page, 'Copy as text').click();
  await expect(button(page, 'Copied')).toBeVisible();
  const text = await page.evaluate(() => navigator.clipboard.readText());
  expect(text).toContain(`${TINY}, q8, on wasm`);
  expect(text).toMatch(/^Decode with surprisal, top five and steering +[\d.]+ tokens\/s$/m);
  expect(hub.downloads()).toHaveLength(downloads);
});
