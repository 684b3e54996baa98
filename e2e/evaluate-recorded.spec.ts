import { parquetReadObjects } from 'hyparquet';
import { methodsDesign } from '../src/eval/plans.ts';
import { readStudies } from '../src/eval/read.ts';
import { modelName } from '../src/report/caption.ts';
import { buildReport } from '../src/report/report.ts';
import { fileSource } from '../src/io/disk-store.ts';
import { scriptedLab } from '../tests/support/scripted-study.ts';
import { exportedReport, openLogs, openSection, scriptedLog } from './support/evaluate.ts';
import { button, expect, openTab, region, test, typeValue } from './support/page.ts';

const LOG = 'models/logs/smollm3-gates.jsonl';

test('Evaluate opens on the log that ships, which gives way to the user’s', async ({ page, hub }) => {
  const file = await fileSource(`public/${LOG}`);
  const { study } = (await readStudies([file]))[0]!;
  const { dataset, withoutText } = study.header;
  const { tables, studies } = buildReport([study]);
  expect(withoutText).toBe(true);
  expect(file.size).toBeLessThan(5e6);

  let [fetches, isServed] = [0, false];
  await page.context().route(`**/${LOG}`, (route) => {
    fetches++;
    return isServed ? route.continue() : route.fulfill({ status: 404 });
  });
  await page.reload();
  await expect(page.getByText('Recorded run', { exact: true })).toBeVisible();
  expect(fetches).toBe(0);
  await openTab(page, 'Evaluate');
  await expect.poll(() => fetches).toBe(1);
  await expect(page.getByText('Results fill in here as they arrive')).toBeVisible();
  await expect(page.getByRole('alert')).toBeHidden();

  isServed = true;
  await openTab(page, 'Deliberate');
  await openTab(page, 'Evaluate');
  const recorded = region(page, 'Recorded run');
  await expect(recorded).toContainText(
    `${modelName(study.header)} on ${dataset.questions} questions of ${dataset.name}`,
  );
  const first = recorded.getByRole('region').first();
  for (const { labels, cells } of tables.find(({ id }) => id === 'claims')!.rows) {
    const [name, comparison, verdict] = labels;
    const claim = first.getByRole('group', { name });
    if (['all parts', 'some part'].includes(comparison))
      await expect(claim.locator('.badge')).toHaveText(verdict!);
    else await expect(claim).toContainText(`${comparison}${cells[1]!.text}${verdict}`);
  }

  // No draft reaches this τ, so the score is that of the plain answers.
  const plain = studies[0]!.arms.find(({ name }) => name === 'vanilla')!.score!;
  await expect(first.locator('.badge').first()).toBeInViewport();
  await openSection(page, 'Thresholds');
  await typeValue(page, 'Replay τ', 20);
  await button(page, new RegExp(`τ = 20.00 · Accuracy %: ${(100 * plain.value).toFixed(1)}$`)).click();
  await expect(page.getByRole('dialog')).toContainText('saved without its questions and answers');
  await page.keyboard.press('Escape');

  await openSection(page, 'Result');
  await page.getByRole('radio', { name: 'Shorter thinking' }).click();
  await expect(recorded.getByText('Does it save 40% of the tokens, and lose under 2 points?')).toHaveCount(2);
  await page.getByRole('radio', { name: 'Steering' }).click();
  await expect(recorded).toContainText('Does steering fix more and break fewer than “Wait,”?');
  await expect(recorded).toContainText('Does the real Δ do better than its controls?');
  await page.reload();
  await expect(page.getByRole('radio', { name: 'Steering' })).toBeChecked();

  await openLogs(page, await scriptedLog('own.jsonl', methodsDesign(scriptedLab().settings, ['vanilla'])));
  await expect(button(page, 'vanilla · Accuracy %: 66.7')).toBeVisible();
  await expect(recorded).toBeHidden();
  await expect(page.getByRole('list', { name: 'Logs' }).getByRole('listitem')).toHaveText([/sums/]);
  expect(hub.downloads()).toEqual([]);
});

test('every run and token is saved for a notebook, from the shipped log and from the user’s', async ({
  page,
}) => {
  const saved = (item: string) => exportedReport(page, item);
  await page.goto('/');
  await openTab(page, 'Evaluate');
  const { study } = (await readStudies([await fileSource(`public/${LOG}`)]))[0]!;
  const file = new Uint8Array(await saved('Every run, as Parquet')).buffer;
  expect(await parquetReadObjects({ file })).toHaveLength(study.questions.size * study.header.arms.length);

  await openLogs(page, await scriptedLog('own.jsonl', methodsDesign(scriptedLab().settings, ['vanilla'])));
  await expect(button(page, 'vanilla · Accuracy %: 66.7')).toBeVisible();
  expect(String(await saved('Every run, as CSV'))).toContain('Sum #0#?,The answer is 8.,,The answer is 8.');
  expect(
    String(await saved('Every token, as CSV'))
      .trimEnd()
      .split('\n'),
  ).toHaveLength(1 + 12 * 16);
});
