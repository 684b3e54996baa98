import { readdirSync, readFileSync } from 'node:fs';
import type { Page } from '@playwright/test';
import { tinyTriggerFile } from '../tests/support/tiny-trigger.ts';
import { expectFinished, openLogs, openSection, pickMethods, setUp } from './support/evaluate.ts';
import { downloaded, dropFile, dropFiles, fileOf } from './support/files.ts';
import {
  button,
  expect,
  expectAccessible,
  loadModel,
  openTab,
  region,
  setMaxTokens,
  test,
  TINY,
} from './support/page.ts';
import { vectorFile } from './support/steering.ts';

const FORMATS = 'tests/fixtures/formats';
const example = (name: string) => readFileSync(`${FORMATS}/${name}`);
const items = (page: Page, list: string) => page.getByRole('list', { name: list }).getByRole('listitem');

test('files of every kind, under any name, open in their places, and only once', async ({ page }) => {
  const files = [
    ...['evaluation.jsonl', 'cases.json', 'traces.jsonl', 'review.json', 'training.jsonl'].map((name, at) =>
      fileOf(`file ${at}.txt`, example(name)),
    ),
    ...readdirSync(`${FORMATS}/pairs`).map((name) => fileOf(name, example(`pairs/${name}`))),
    fileOf(
      'encoder',
      tinyTriggerFile(TINY, { name: 'google-bert/bert-base-uncased', revision: '0'.repeat(40) }),
    ),
    fileOf('direction', vectorFile('a')),
    fileOf('photo.png', Uint8Array.of(0x89, 0x50, 0x4e, 0x47, 0, 0, 0, 1)),
  ];
  await page.goto('/');
  await expect(region(page, 'Draft')).toBeVisible();
  await dropFiles(region(page, 'Draft'), files);
  await expect(page.getByRole('alert')).toContainText('photo.png is no file of thinktwice’s');
  await expect(page.getByText(/^Opened file 2.txt in Train; /)).toBeVisible();
  await expectAccessible(page);
  await page.getByLabel('Open logs').setInputFiles(files.slice(0, -1));
  await expect(
    page.getByText(/pairs in .* were here already. The cases in file 1.txt were here already/),
  ).toBeVisible();
  await expect(page.getByRole('alert')).toHaveCount(0);

  await expect(items(page, 'Logs')).toHaveCount(1);
  await openTab(page, 'Steer');
  await expect(page.getByLabel('Which vector').getByRole('option')).toHaveText(['direction']);
  await openTab(page, 'Train');
  await expect(items(page, 'Stored pairs')).toHaveCount(1);
  await expect(items(page, 'Stored triggers')).toHaveCount(1);
  await page.getByRole('radio', { name: 'A model that critiques itself' }).check();
  await expect(page.getByRole('group', { name: 'Trace under review' })).toContainText(
    '1 accepted, 1 rejected',
  );
  await expect(region(page, 'Result')).toContainText('finished at step');

  await dropFiles(
    region(page, 'Result'),
    ['first', 'second'].map((name) => fileOf(`${name}.csv`, `question,answer\nWhat comes ${name}?,this\n`)),
  );
  await expect(button(page, 'Use first.csv')).toBeEnabled();
  await button(page, 'second.csv').click();
  await expect(page.getByRole('dialog')).toContainText('What comes second?');
});

test('a saved log is not doubled, and a part of one goes on where it stopped @long', async ({
  page,
  hub,
}) => {
  await loadModel(page);
  expect(hub.downloads()).not.toEqual([]);
  await setUp(page);
  await setMaxTokens(page, 3);
  await page.getByLabel('Number of questions').fill('4');
  await pickMethods(page, 'vanilla');
  await button(page, 'Run').click();
  await expectFinished(page, 4);
  const saved = async () => String(await downloaded(page, button(page, /^Save built-in/)));
  const whole = await saved();
  await openLogs(page, fileOf('again.jsonl', whole));
  await expect(page.getByText('again.jsonl was here already.')).toBeVisible();

  await button(page, /^Delete built-in/).click();
  await button(page, 'Delete for good').click();
  // A text that no run would write shows that the log's first run is kept.
  const part = `${whole.split('\n').slice(0, -3).join('\n')}\n`.replace(
    /("kind":"thought","text":")/,
    '$1Kept',
  );
  await dropFile(page.getByRole('main'), 'part.jsonl', part);
  await expect(items(page, 'Logs')).toHaveText([/unfinished: 2 of 4 runs/]);
  await openSection(page, 'Set up');
  await button(page, 'Run').click();
  await expectFinished(page, 4);
  await expect(items(page, 'Logs')).toHaveText([/^(?!.*unfinished)/]);
  expect((await saved()).startsWith(part)).toBe(true);
});

test('the grid keeps to the one layer that a vector has @long', async ({ page, hub }) => {
  await loadModel(page);
  expect(hub.downloads()).not.toEqual([]);
  await setMaxTokens(page, 3);
  await dropFile(page.getByRole('main'), 'one.gguf', vectorFile('a', [3]));
  await button(page, 'Fill the grid').click();
  await expect(region(page, 'Layer × α grid').getByRole('cell').getByRole('button')).toHaveCount(5);
  await expect(page.getByRole('alert')).toHaveCount(0);
});
