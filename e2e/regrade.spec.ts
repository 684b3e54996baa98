import { methodsDesign, steeringDesign } from '../src/eval/plans.ts';
import { readText } from '../src/io/source.ts';
import { startAppServer } from '../src/server/app-server.ts';
import { scriptedLab, scriptedStudy } from '../tests/support/scripted-study.ts';
import { APP, originOf } from './support/app.ts';
import { openLogs, openSection, scriptedLog } from './support/evaluate.ts';
import { fileOf } from './support/files.ts';
import { button, expect, expectAccessible, openTab, region, test } from './support/page.ts';

const REPLIES = [
  'It is Mercury.',
  'The answer is Neptune.',
  'The innermost one.',
  String.raw`\boxed{\sqrt{8}}`,
];

/** Graded by a read-out that always likes Mercury. */
async function forcedLog() {
  const lab = scriptedLab(
    {
      reply: (prompt) => REPLIES[Number(/#(\d)#/.exec(prompt)![1])]!,
      score: (_, text) => (text.includes('Mercury') ? 0 : -9),
    },
    { options: 'hidden', grading: 'forced' },
  );
  const questions = REPLIES.map((_, at) => ({
    id: `q${at}`,
    ...(at < 3
      ? { kind: 'choice', question: `Closest planet #${at}#?`, choices: ['Mars', 'Mercury'], answer: 1 }
      : { kind: 'text', question: `Diagonal #${at}#?`, choices: [], answer: String.raw`2\sqrt{2}` }),
  }));
  const { store } = await scriptedStudy(
    methodsDesign(lab.settings, ['vanilla']),
    { lab },
    { dataset: { name: 'planets', questions } },
  );
  return fileOf('forced.jsonl', await readText((await store.open('log'))!));
}

test('a forced log shows no green tick, and is regraded by the rules and by the companion’s judge', async ({
  page,
}) => {
  const judge = { name: 'reader', read: async ({ reply }) => (reply.includes('innermost') ? 1 : null) };
  const server = await startAppServer(APP, 0, { judge });
  await page.goto(originOf(server));
  await openTab(page, 'Evaluate');
  await openLogs(page, await forcedLog());
  await expect(page.getByText('3 of these answers were forced out of the model')).toBeVisible();
  const badges = page.getByRole('dialog').locator('.badge');
  await openSection(page, 'Details');
  await button(page, 'vanilla · Forced: 3').click();
  await expect(badges).toHaveText(Array(3).fill('Right if forced: (B) Mercury'));
  await expect(badges.and(page.locator('.good'))).toHaveCount(0);
  await page.keyboard.press('Escape');

  await button(page, 'Regrade…').click();
  await expectAccessible(page);
  await button(page, 'Regrade').click();
  await expect(page.getByText('2 of 4 grades changed: 2 right → no answer.')).toBeVisible();
  await button(page, 'vanilla · No answer: 2').click();
  await expect(badges).toHaveText([/No answer among the options/, /No answer/]);
  await page.keyboard.press('Escape');

  await button(page, 'Regrade…').click();
  await page.getByRole('radio', { name: 'The companion’s' }).check();
  await button(page, 'Regrade').click();
  await expect(page.getByText('1 of 4 grades changed: 1 no answer → right. The judge read 1')).toBeVisible();
  await page.reload();
  await expect(button(page, 'vanilla · Accuracy %: 75.0')).toBeVisible();
  const logs = page.getByRole('list', { name: 'Logs' }).getByRole('listitem');
  for (const hasText of ['· forced', 'regraded, by text', 'regraded, judged'])
    await expect(logs.filter({ hasText })).toHaveCount(1);
  server.closeAllConnections();
  server.close();
});

test('a sweep shows every count of silent and unanswered replies on a laptop', async ({ page }) => {
  const grid = steeringDesign(scriptedLab({}, { halt: 'end' }).settings, {
    layers: [1],
    alphas: [0.25, 3],
    sources: ['trigger', 'shuffled'],
    methods: ['vanilla', 'always', 'wait', 'steer'],
  });
  await page.setViewportSize({ width: 1280, height: 900 });
  await page.goto('/');
  await openTab(page, 'Evaluate');
  await openLogs(page, await scriptedLog('grid.jsonl', grid));
  await expect(region(page, 'Chosen setting')).toBeVisible();
  await openSection(page, 'Details');
  const table = page.getByRole('group', { name: 'Before and after reflection, table' });
  await expect(table).toContainText('Silent');
  expect(await table.evaluate((box) => box.scrollWidth - box.clientWidth)).toBe(0);
  await expect(region(page, 'How answers were read')).not.toContainText(/forced/i);
  await expect(page.getByRole('list', { name: 'Logs' })).toContainText('n = 12');
  await openSection(page, 'Thresholds');
  await expect(page.locator('.readout')).toContainText('No answer0');
});
