import { methodsDesign, steeringDesign, thinkingDesign, thresholdsDesign } from '../src/eval/plans.ts';
import { readStudies } from '../src/eval/read.ts';
import { reportFigures } from '../src/report/figures/figures.ts';
import { exportReport } from '../src/report/export.ts';
import { buildReport } from '../src/report/report.ts';
import { bytesSource } from '../src/io/source.ts';
import { resolveSettings } from '../src/methods/settings.ts';
import { TEMPLATES, thinkingEngine } from '../tests/support/thinking-engine.ts';
import { scriptedLab } from '../tests/support/scripted-study.ts';
import { exported, exportedReport, openLogs, openSection, scriptedLog } from './support/evaluate.ts';
import { downloaded, fileOf } from './support/files.ts';
import { button, expect, expectAccessible, openTab, region, test, typeValue } from './support/page.ts';

const { settings } = scriptedLab();
const methods = methodsDesign(settings, ['vanilla', 'wait', 'always', 'utd']);

test.beforeEach(async ({ page }) => {
  await page.goto('/');
  await openTab(page, 'Evaluate');
});

test('a companion’s log gives the companion’s tables and figures, and each opens its questions', async ({
  page,
}) => {
  const log = await scriptedLog('log.jsonl', methods);
  const report = buildReport([(await readStudies([bytesSource(log.name, log.buffer)]))[0]!.study]);
  await openLogs(page, fileOf('other.jsonl', '{"version": 1}\n'));
  await expect(page.getByRole('alert')).toContainText('other.jsonl is not an evaluation log');
  await openLogs(page, log);
  await expect(button(page, 'vanilla · Accuracy %: 66.7')).toBeVisible();
  await expectAccessible(page);

  const figure = reportFigures(report).find(({ id }) => id === 'transitions')!;
  expect(String(await exported(page, figure.title, 'SVG'))).toBe(`${figure.svg}\n`);
  expect((await exported(page, figure.title, 'PNG')).readUInt32BE(16)).toBe(4 * figure.width);
  expect(String(await exportedReport(page, 'All tables, as LaTeX'))).toBe(exportReport(report, 'latex'));
  await openSection(page, 'Result');
  expect(await downloaded(page, button(page, /^Save sums/))).toEqual(log.buffer);

  await button(page, 'always, right → wrong: 2 of 12').press('Enter');
  await expect(page.locator('.question-text')).toHaveText(['Sum #10#?', 'Sum #11#?']);
  await button(page, /^Sum #10#/).click();
  await expect(page.locator('.logged .prose')).toHaveText(['The answer is 7.', /Hmm.$/, 'The answer is 8.']);
  await expectAccessible(page);
  await button(page, 'Open in Deliberate').click();
  await expect(region(page, 'Refined answer')).toContainText('The answer is 8.');

  await openTab(page, 'Evaluate');
  await button(page, /^Delete sums/).click();
  await button(page, 'Delete for good').click();
  await expect(region(page, 'Recorded run')).toBeVisible();
  await expect(page.getByText(/\bsums\b/)).toHaveCount(0);
});

test('two runs of one job stand side by side, even from one file', async ({ page }) => {
  const text = String((await scriptedLog('log.jsonl', methods)).buffer);
  await openLogs(page, fileOf('both.jsonl', text + text.replace('"backend":"cpu"', '"backend":"wasm"')));
  await expect(page.getByRole('group', { name: 'The log in detail' }).getByRole('button')).toHaveText([
    /, cpu on sums$/,
    /, wasm on sums$/,
  ]);
});

test('the sliders replay a sweep without a model', async ({ page }) => {
  const design = thresholdsDesign({ ...settings, halt: 'end' }, { windows: [1, 2], taus: [1, 2.1] });
  await openLogs(page, await scriptedLog('sweep.jsonl', design));
  await typeValue(page, 'Replay w', 1);
  for (const [tau, fired, accuracy] of [
    ['5.00', '0.0', '66.7'],
    ['2.10', '33.3', '91.7'],
    ['0.00', '100.0', '75.0'],
  ]) {
    await typeValue(page, 'Replay τ', Number(tau));
    await expect(button(page, `w = 1, τ = ${tau} · Accuracy %: ${accuracy}`)).toBeVisible();
    await expect(page.locator('.readout dd').nth(1)).toContainText(fired!);
  }
  await page.getByLabel('Choose the best setting within').fill('1');
  await expect(region(page, 'Chosen setting')).toContainText('No setting has a score within 1 tokens');
  await openTab(page, 'Steer');
  await page.reload();
  await openTab(page, 'Evaluate');
  await expect(page.getByLabel('Choose the best setting within')).toHaveValue('1');
});

test('a setting is taken from the frontier or the choice, and the axes are legible on a phone', async ({
  page,
}) => {
  const design = thresholdsDesign({ ...settings, halt: 'end' }, { windows: [1, 2], taus: [1, 2.1] });
  await openLogs(page, await scriptedLog('sweep.jsonl', design));
  const chosen = region(page, 'Chosen setting');
  await expect(chosen).toBeInViewport();
  const [window, tau] = (await chosen.getByRole('rowheader').first().textContent())
    .match(/[\d.]+/g)
    .map(Number);
  const expectInUse = async (window: number, tau: number) => {
    await openTab(page, 'Deliberate');
    await expect(page.getByLabel('Window w, typed')).toHaveValue(String(window));
    await expect(page.getByLabel('Threshold τ, typed')).toHaveValue(tau.toFixed(2));
    await openTab(page, 'Evaluate');
  };
  await chosen.getByRole('button', { name: 'Use this setting' }).click();
  await expectInUse(window, tau);
  await openSection(page, 'Thresholds');
  await typeValue(page, 'Replay w', 3);
  await typeValue(page, 'Replay τ', 0.42);
  await expect(button(page, /^w = 3, τ = 0.42 · Accuracy/)).toBeVisible();
  await button(page, 'Use this setting').click();
  await expectInUse(3, 0.42);

  await page.setViewportSize({ width: 360, height: 800 });
  const label = page.locator('.explorer svg text', { hasText: 'Tokens per question' });
  await expect.poll(async () => (await label.boundingBox())?.height).toBeGreaterThan(11);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(360);
});

test('a log has a date and a name that it takes along, and any of its answers opens somewhere', async ({
  page,
}) => {
  const row = page.getByRole('list', { name: 'Logs' }).getByRole('listitem');
  await openLogs(page, await scriptedLog('log.jsonl', methodsDesign(settings, ['vanilla', 'cot'])));
  await expect(row).toContainText(/\d+ \w+ 20\d\d, \d\d:\d\d/);
  await button(page, /^Rename sums/).click();
  await page.keyboard.type('<b>Monday</b>\n');
  await expect(page.getByRole('heading', { name: /\(<b>Monday<\/b>\) on sums/ })).toBeVisible();
  const saved = await downloaded(page, button(page, 'Save <b>Monday</b>'));
  expect(JSON.parse(String(saved).split('\n')[0]).label).toBe('<b>Monday</b>');
  await openLogs(page, fileOf('saved.jsonl', saved));
  await expect(page.getByText('saved.jsonl was here already.')).toBeVisible();
  await expect(row).toHaveCount(1);

  for (const [tab, card] of [
    ['Deliberate', 'Draft'],
    ['Steer', 'Vanilla'],
    ['Cases', 'Answer'],
  ]) {
    await openTab(page, 'Evaluate');
    await openSection(page, 'Questions');
    await button(page, /^Sum #11#/).click();
    await button(page, `Open in ${tab}`).click();
    await expect(region(page, card).locator('.prose')).toBeInViewport();
  }
});

test('a layer × α cell opens its answers, shards merge, and logs stand side by side', async ({ page }) => {
  const grid = steeringDesign(settings, { layers: [1, 2], alphas: [1, 3], sources: ['trigger', 'random'] });
  await openLogs(page, await scriptedLog('grid.jsonl', grid));
  await expect(region(page, 'Answers fixed against answers broken, at layer 1')).toContainText('“Wait,”');
  await button(page, /^steer \(trigger\) layer 2 α 3: 91.7 %/).click();
  await button(page, 'Fixed · 3').click();
  await button(page, /^Sum #2#/).click();
  await expect(page.locator('.logged .prose')).toHaveText(['The answer is 8.', 'The answer is 7.']);
  await page.keyboard.press('Escape');
  await page.getByRole('radio', { name: 'random' }).check();
  await page.getByRole('radio', { name: 'Tokens' }).check();
  await expect(region(page, 'Tokens by layer and α, with Δ from random')).toBeVisible();

  const shard = (index: number) =>
    scriptedLog(`${index}.jsonl`, methods, { shard: { index, count: 2 }, label: 'sharded' });
  await openLogs(page, await shard(1), await shard(2));
  await expect(region(page, 'Results')).toContainText('48 done, 0 failed, 48 planned');
  await page.getByRole('checkbox', { name: /^Show sums · layer × α sweep/ }).check();
  await expect(page.getByRole('heading', { name: '2 logs side by side' })).toBeVisible();
  await expectAccessible(page);

  await openLogs(
    page,
    await scriptedLog('a.jsonl', grid),
    await scriptedLog('b.jsonl', { ...grid, settings: { ...settings, seed: 1 } }),
  );
  await expect(region(page, 'Scores by layer and α').getByRole('button', { name: /^steer / })).toHaveCount(8);
});

test('a sweep of the thinking opens on whether each limit saves enough', async ({ page }) => {
  const engine = thinkingEngine(TEMPLATES.keeps, (prompt) =>
    prompt.endsWith('</think>') ? '7' : '«Let me add these two numbers up, one digit at a time.»7',
  );
  const design = thinkingDesign(resolveSettings({}, engine.info), { thinkMaxes: [4], confidences: [] });
  await openLogs(page, await scriptedLog('thinking.jsonl', design, {}, { lab: { engine } }));
  const claim = region(page, 'Shorter thinking').getByRole('group', { name: '1. budget 4' });
  await expect(claim.getByRole('listitem')).toHaveText([
    /^tokens saved.*(?<!not )supported · n\s=\s12\[/,
    /^accuracy − vanilla.*too little data/,
  ]);
});
