import { readFileSync } from 'node:fs';
import { decodeLink, encodeLink } from '../src/share/link.ts';
import { downloaded } from './support/files.ts';
import { button, expect, modelChip, openTab, question, region, test, textOf } from './support/page.ts';

const example = (name: string) => readFileSync(`tests/fixtures/formats/${name}`);

test('what the first release stored in a browser opens whole', async ({ page, context }) => {
  const keys = JSON.parse(String(example('browser-storage.json')));
  const files = {
    'logs/sums.jsonl': 'evaluation.jsonl',
    'pairs/sums/pairs.jsonl': 'pairs/pairs.jsonl',
    'triggers/abc/mine.safetensors': 'trigger.safetensors',
    'cases/abc.json': 'cases.json',
  };
  // An entry of its history has the user's settings in the address, and their runs in its state.
  const link = await decodeLink(String(example('link-deliberate.txt')));
  const address = await encodeLink({ tab: 'deliberate', snapshot: { ...link.snapshot, runs: [] } });
  await page.route('**/hub/**', (route) => route.abort());
  await page.goto('/hub.json');
  await page.evaluate(
    async ({ keys, files }) => {
      for (const [key, value] of Object.entries(keys)) localStorage.setItem(key, JSON.stringify(value));
      for (const [path, bytes] of files) {
        const parts = `thinktwice/${path}`.split('/');
        let folder = await navigator.storage.getDirectory();
        for (const part of parts.slice(0, -1))
          folder = await folder.getDirectoryHandle(part, { create: true });
        const file = await (await folder.getFileHandle(parts.at(-1), { create: true })).createWritable();
        await file.write(new Uint8Array(bytes));
        await file.close();
      }
    },
    { keys, files: Object.entries(files).map(([path, name]) => [path, [...example(name)]]) },
  );
  await page.evaluate(
    ({ own, address }) => history.replaceState({ version: 1, own, caseOpen: false }, '', `/${address}`),
    { own: link.snapshot, address },
  );
  await page.reload();

  await expect(question(page)).toHaveValue(link.snapshot.question.question);
  await expect(textOf(page, 'Draft')).toContainText(link.snapshot.runs[0].phases[0].tokens.text.join(''));
  await expect(page.getByText('Run on this device')).toBeVisible();
  await expect(region(page, 'What you opened')).toBeHidden();
  await expect(page.locator('html')).toHaveAttribute('data-theme', 'dark');
  await expect(modelChip(page)).toContainText('SmolLM2-135M-Instruct');
  const other = await context.newPage();
  await other.route('**/hub/**', (route) => route.abort());
  await other.goto('/');
  await expect(question(other)).toHaveValue(link.snapshot.question.question);
  await other.close();
  await openTab(page, 'Evaluate');
  await expect(region(page, 'Results')).toContainText('0 failed');
  expect(await downloaded(page, button(page, /^Save sums/))).toEqual(example('evaluation.jsonl'));
  await openTab(page, 'Cases');
  await expect(region(page, 'Your cases').getByRole('listitem')).not.toHaveCount(0);
  await openTab(page, 'Train');
  await expect(page.getByRole('checkbox', { name: /^Fit on/ })).toBeChecked();
  await expect(page.getByRole('list', { name: 'Stored triggers' })).toContainText('mine');

  // The second time, the verdicts come from where they have moved to.
  for (let visit = 0; visit < 2; visit++) {
    await page.getByRole('radio', { name: 'A model that critiques itself' }).check();
    await page.getByLabel('Open a file of traces').setInputFiles('tests/fixtures/formats/traces.jsonl');
    await button(page, 'Go on reviewing').click();
    const saved = JSON.parse(String(await downloaded(page, button(page, 'Save the review'))));
    expect(saved).toEqual(keys['thinktwice.reviews'].state.reviews[0]);
    expect(await page.evaluate(() => localStorage.getItem('thinktwice.reviews'))).toBeNull();
    await page.reload();
  }
});
