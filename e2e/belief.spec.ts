import { readFileSync } from 'node:fs';
import { deflateSync } from 'node:zlib';
import { decodeLink } from '../src/share/link.ts';
import {
  ask,
  button,
  expect,
  expectAccessible,
  openTab,
  receive,
  region,
  share,
  test,
  textOf,
  typeValue,
} from './support/page.ts';
import { loadThinker } from './support/thinker.ts';

const GRAMMAR = {
  '<think>': ['Cats'],
  Cats: [' hum.', ' growl.'],
  ' hum.': [' Yes.'],
  ' growl.': [' No.'],
  ' Yes.': ['</think>'],
  ' No.': ['</think>'],
  '</think>': ['They'],
  They: [' purr.'],
};

test('the recording shows belief and what Δ does, with no model', async ({ page, hub }) => {
  await page.setViewportSize({ width: 1366, height: 768 });
  const whole = page.getByRole('figure', { name: 'Belief through the whole run' });
  await expect(whole).toContainText('on “(C) the whale”');
  await expect(whole.getByRole('slider')).toBeInViewport({ ratio: 1 });
  await expect(region(page, 'Draft').getByText('Right: (C) the whale')).toBeInViewport({ ratio: 1 });
  await button(page, 'Show the draft alone').click();
  const belief = page.getByRole('figure', { name: 'Belief through the draft' });
  await expect(belief).toContainText('Moved most, toward “(A) the pig”, by');
  await expect(belief).toContainText('forced, and not the grade');
  await expect(belief).toContainText(/Settled (at token \d+ of|before the first of) \d+/);
  const plot = belief.getByRole('slider');
  await plot.press('Home');
  await plot.press('ArrowRight');
  const sentence = /“(.*)”/.exec((await plot.getAttribute('aria-valuetext'))!)![1];
  const lit = await region(page, 'Draft').locator('.lit').allTextContents();
  expect(lit.join('').trim()).toBe(sentence);

  const saving = page.waitForEvent('download');
  await belief.getByRole('button', { name: /as SVG/ }).click();
  expect(readFileSync(await (await saving).path(), 'utf8')).toMatch(/^<svg[^]*Settled[^]*<polygon/);

  await openTab(page, 'Steer');
  await expect(page.getByRole('figure', { name: /^Belief through/ })).toHaveCount(3);
  const effect = region(page, 'What Δ does');
  await expect(effect).toContainText('made under Δ on purpose');
  await effect.getByRole('button', { name: /^Layer 13, α −1:/ }).click();
  await expect(region(page, 'Steered')).toContainText('−1 × Δ added at layer 13');
  await expect(effect.getByRole('group', { name: 'Promoted' }).getByRole('listitem')).not.toHaveCount(0);
  await expectAccessible(page);
  expect(hub.requests).toEqual([]);
});

test('branches grow from a token, and a link holds their tree', async ({ page, hub }) => {
  const token = (card: string, index: number) => region(page, card).locator(`[data-index="${index}"]`);
  const tree = region(page, 'Branches of the draft');
  const grown = () => expect(tree.locator('[aria-busy=true]')).toHaveCount(0);
  await loadThinker(page, GRAMMAR);
  await typeValue(page, 'Threshold τ', 3);
  await ask(page, 'Why?');
  await expect(textOf(page, 'Draft')).toHaveText(['Cats hum. Yes.', 'They purr.']);

  await token('Draft', 2).click();
  await page.getByRole('group', { name: 'Take another token' }).getByText('growl.').click();
  await expect(textOf(page, '“growl.”')).toHaveText('<think>Cats growl. No.</think>They purr.');
  await expect(region(page, '“growl.”').locator('.forced')).toHaveText('growl.');
  await grown();

  // By keyboard, and from the branch.
  const text = region(page, '“growl.”').getByLabel(/^Text of/);
  for (const key of ['Home', 'ArrowRight', 'ArrowRight', 'ArrowRight', 'Enter']) await text.press(key);
  await page.getByLabel('Or write your own').fill(' ');
  await button(page, 'Carry on').click();
  await expect(page.getByRole('dialog')).toContainText('The continuation is empty');
  await expectAccessible(page);
  await button(page, 'End the thinking here').click();
  await expect(textOf(page, 'End of thinking')).toHaveText('<think>Cats growl. </think>They purr.');
  await grown();

  await token('Draft', 1).click();
  await button(page, 'Resample from here').click();
  await expect(region(page, 'Samples')).toContainText('8 samples after 1 tokens');
  await grown();
  await tree.getByLabel('Name of the branch at token 3').fill('<b>growls</b>');
  await button(page, 'Prune <b>growls</b>').click();
  await expect(page.getByText('Pruned <b>growls</b>, and 1 that grew from it.')).toBeVisible();
  await button(page, 'Undo').click();

  const link = await share(page);
  await page.emulateMedia({ colorScheme: 'dark' });
  await page.setViewportSize({ width: 375, height: 800 });
  await receive(page, link);
  await expect(tree.getByRole('checkbox')).toHaveCount(4);
  await expect(textOf(page, 'End of thinking')).toHaveText('<think>Cats growl. </think>They purr.');
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
  await expectAccessible(page);
  expect(hub.requests).toEqual([]);

  const damaged = await decodeLink(link);
  damaged.snapshot.branches[0].fork.at = 99;
  const body = `${deflateSync(`${JSON.stringify(damaged)}\n`).toString('base64url')}z`;
  await receive(page, `${link.split('#')[0]}#v1.${body.length}.${body}`);
  await expect(page.getByRole('alert')).toContainText('the tree is damaged');
});
