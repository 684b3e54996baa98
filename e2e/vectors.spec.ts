import { readFileSync } from 'node:fs';
import { open } from '../src/library/index.ts';
import { downloaded, dropFile } from './support/files.ts';
import {
  ask,
  button,
  expect,
  expectAccessible,
  loadModel,
  openTab,
  region,
  setMaxTokens,
  test,
  typeValue,
} from './support/page.ts';
import { shownText } from './support/steering.ts';

const PAIRS = [
  { positive: 'I love it, so good', negative: 'I hate it, so bad' },
  { positive: 'What a fine day', negative: 'What an awful time' },
];

test('a vector is made from typed pairs, steers several layers, is saved, and carries a draft on', async ({
  page,
  hub,
}, info) => {
  void hub;
  await loadModel(page);
  await openTab(page, 'Steer');
  await setMaxTokens(page, 8);
  await page.getByRole('radio', { name: 'Control vector' }).check();
  await button(page, 'Make a vector').click();
  await page.getByLabel('Towards').fill(PAIRS.map(({ positive }) => positive).join('\n'));
  await page.getByLabel('Away from').fill(PAIRS[0].negative);
  await button(page, 'Make it, and steer').click();
  await expect(page.getByRole('alert')).toContainText('they have 2 and 1 lines');
  await expectAccessible(page);
  await page.getByLabel('Away from').fill(PAIRS.map(({ negative }) => negative).join('\n'));
  await button(page, 'Make it, and steer').click();
  await expect(page.getByLabel('Which vector').locator(':checked')).toHaveText('contrast');

  await page.getByLabel('Steer together').fill('1-9');
  await expect(page.getByRole('alert')).toContainText('Layer 4 is out of range');
  await page.getByLabel('Steer together').fill('1-2');
  await typeValue(page, 'Strength α', 2);
  await ask(page, 'Hi');
  await expect(region(page, 'Steered')).toContainText('2 × Δ added at layers 1–2');

  const lab = await open({ model: 'tests/fixtures/tiny-llama', weights: 'q8', backend: 'wasm', threads: 1 });
  const vector = info.outputPath('made.npy');
  await lab.makeVector(PAIRS, { out: vector });
  const options = { vector, layers: '1-2', alpha: 2, maxTokens: 8 };
  const whole = await lab.ask('Hi', { ...options, method: 'steer' });
  const carried = await Promise.all(
    [3, 5].map((window) =>
      lab.ask('Hi', { ...options, method: 'utd-steer', positions: 'after-halt', tau: 0, window }),
    ),
  );
  await lab.close();
  expect(await shownText(page, 'Steered')).toBe(whole.phases[0].text);
  const saved = await downloaded(page, button(page, 'Save this vector as npy'));
  expect(saved).toEqual(readFileSync(vector));

  await page.getByRole('radio', { name: 'If unsure' }).check();
  await page.getByRole('radio', { name: 'Carry on' }).check();
  await typeValue(page, 'Threshold τ', 0);
  for (const { settings, phases } of carried) {
    await typeValue(page, 'Window w', settings.window);
    await expect(region(page, 'Steered')).toContainText(
      `Unsure at token ${settings.window}, so it carries on`,
    );
    await expect.poll(() => shownText(page, 'Steered')).toBe(phases[1].text);
  }

  await dropFile(page.getByRole('main'), 'again', saved);
  await expect(page.getByLabel('Which vector').locator(':checked')).toHaveText('again');
  await dropFile(page.getByRole('main'), 'v.pt', readFileSync('tests/fixtures/control-vectors/torch.pt'));
  await expect(page.getByRole('alert')).toContainText('v.pt is a pickle');
});
