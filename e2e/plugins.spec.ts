import methods from '../examples/methods.mjs';
import signal from '../examples/signal.mjs';
import { methodsDesign } from '../src/eval/plans.ts';
import { readText } from '../src/io/source.ts';
import { joinPlugins } from '../src/methods/plugins.ts';
import { runMethod } from '../src/methods/run.ts';
import { resolveSettings } from '../src/methods/settings.ts';
import { decodeLink, encodeLink } from '../src/share/link.ts';
import { snapshotOf } from '../src/share/snapshot.ts';
import { numberedQuestions, scriptedLab, scriptedStudy } from '../tests/support/scripted-study.ts';
import { openLogs } from './support/evaluate.ts';
import { fileOf } from './support/files.ts';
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
} from './support/page.ts';

const MADE_WITH =
  'It was made with the plug-ins methods.mjs (hash aaa111) and signal.mjs (hash bbb222). The page never loads a plug-in';

test('a plug-in’s link and log are shown, are not run again, and leave the page’s own runs alone', async ({
  page,
  hub,
}) => {
  const plugins = joinPlugins([
    { plugin: methods, file: 'methods.mjs', hash: 'aaa111' },
    { plugin: signal, file: 'signal.mjs', hash: 'bbb222' },
  ]);
  const lab = { ...scriptedLab(), plugins };
  const given = { method: 'doubt-if-unsure', signal: 'tail', window: 1, tau: 0.2 };
  const settings = resolveSettings(given, lab.engine.info, lab);
  const run = await runMethod(lab, numberedQuestions(1)[0]!, settings, { keepDraft: true });
  const snapshot = snapshotOf({ ...run, runs: [run], signals: ['tail'] });
  const link = page.url() + (await encodeLink({ tab: 'cases', snapshot }));
  await page.goto('about:blank');
  await page.goto(link);

  await expect(page.getByRole('heading', { name: 'Are you sure? (gated)' })).toBeVisible();
  await expect(page.getByText(MADE_WITH)).toBeVisible();
  await expect(region(page, 'Draft')).toContainText('Tail of each token');
  await expect(region(page, 'Draft')).toContainText(`Halted at token ${run.firedAt! + 1}`);
  await expect(region(page, 'Second answer')).toContainText(run.phases[1]!.text);
  await expect(button(page, /^Run it here|^Choose the model/)).toHaveCount(0);
  await expectAccessible(page);
  await page.getByRole('slider', { name: 'τ line' }).press('End');
  await expect(region(page, 'Draft')).toContainText('Never above τ');
  await expect(region(page, 'Second answer')).toBeHidden();

  await button(page, 'Share').click();
  const shared = await decodeLink(await page.getByLabel('Link to this result').inputValue());
  expect(shared!.snapshot).toEqual(snapshot);
  await button(page, 'Save as a case').click();
  await expect(button(page, 'Saved in Cases')).toBeVisible();
  await page.keyboard.press('Escape');
  await button(page, 'All cases').click();
  await button(page, /^Are you sure\? \(gated\): /).click();
  await expect.poll(() => page.evaluate(() => history.state?.opened?.link.caseId)).toBeDefined();
  await page.reload();
  await expect(page.getByText(MADE_WITH)).toBeVisible();

  const design = methodsDesign(settings, ['vanilla', 'doubt-if-unsure', 'majority']);
  const { store } = await scriptedStudy(design, { lab: { ...lab, settings } });
  const unfinished = (await readText((await store.open('log'))!)).split('\n').slice(0, -3).join('\n');
  await openTab(page, 'Evaluate');
  await openLogs(page, fileOf('own.jsonl', `${unfinished}\n`));
  await expect(page.getByText(`of its 36 runs. ${MADE_WITH}`)).toBeVisible();
  await expect(button(page, /resume/i)).toHaveCount(0);
  await region(page, 'Results')
    .getByRole('button', { name: /^majority/ })
    .first()
    .click();
  await page.getByRole('dialog').getByRole('listitem').first().getByRole('button').click();
  await expect(page.getByRole('dialog').locator('.prose')).toHaveCount(3);
  await expect(button(page, 'Open in Deliberate')).toHaveCount(0);
  await page.keyboard.press('Escape');

  expect(hub.requests).toEqual([]);
  await openTab(page, 'Deliberate');
  await expect(page.getByRole('radio', { name: 'Surprisal' })).toBeChecked();
  await loadModel(page);
  await setMaxTokens(page, 8);
  await ask(page, 'Why?');
  await expect(region(page, 'Draft')).toContainText('Surprisal of each token');
  await expect(page.getByText('Run on this device')).toBeVisible();
  await expect(page.getByRole('alert')).toHaveCount(0);
});
