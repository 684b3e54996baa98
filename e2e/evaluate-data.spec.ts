import { workbook } from '../tests/support/datasets.ts';
import { chooseFile, expectFinished, openSection, pickMethods, setUp } from './support/evaluate.ts';
import { dropFile } from './support/files.ts';
import {
  button,
  expect,
  expectAccessible,
  loadModel,
  region,
  setMaxTokens,
  test,
  TINY,
  typeValue,
} from './support/page.ts';

const FIRST_QUESTIONS = 'The first questions, as the model gets them';

test('doubts about a file are settled in the picker', async ({ page, hub }) => {
  const dialog = page.getByRole('dialog');
  const rightAnswer = region(page, FIRST_QUESTIONS).locator('.right').first();
  await setUp(page);
  await expectAccessible(page);
  await chooseFile(page, 'quiz.csv', 'question;A;B;C;answer\nFirst?;x;y;z;1\nSecond?;x;y;z;2\n');
  await expect(dialog.getByRole('alert')).toContainText('This needs your choice');
  await expect(dialog).not.toContainText('--');
  await expect(button(page, /^Use /)).toBeDisabled();
  await expectAccessible(page);
  await button(page, 'Answer form: 1-based').click();
  await expect(rightAnswer).toContainText('A x');

  await chooseFile(page, 'odd.csv', 'question,guess,truth\n<b>Capital</b> of Peru?,Quito,Lima\n');
  await expect(dialog).toContainText('No question has an answer');
  await page.getByLabel('Column truth holds').selectOption('Answer');
  await expect(dialog).toContainText('Right answer: Lima');
  await expect(dialog).toContainText('<b>Capital</b> of Peru?');

  await chooseFile(page, 'empty.csv', '');
  await expect(dialog.getByRole('alert')).toContainText('empty.csv');

  await page.getByLabel('A benchmark').selectOption('arc-easy:test');
  await expect(button(page, /^Open · \d+ k?B/)).toBeVisible();
  expect(hub.downloads()).toEqual([]);
  await button(page, /^Open · /).click();
  await button(page, 'Use arc-easy:test').click();
  await expect(region(page, 'Experiment')).toContainText('from arc-easy:test');
});

test('a workbook’s sheet and the columns of its question are chosen in the picker', async ({ page }) => {
  await page.goto('/');
  const dialog = page.getByRole('dialog');
  const message = region(page, FIRST_QUESTIONS).getByLabel('Message 1');
  const blurb = 'Ana keeps two cats and a dog.';
  const sheets = {
    Sums: {
      rows: [
        ['question', 'answer'],
        ['What share is 1 of 2?', { value: 0.5, format: 9 }],
      ],
    },
    Pets: {
      rows: [
        ['question', 'blurb', 'answer', 'level'],
        ['Who keeps the cats?', blurb, 'Ana', 1],
      ],
    },
  };
  await setUp(page);
  await chooseFile(page, 'quiz.xlsx', workbook(sheets));
  await expect(message).toContainText('What share is 1 of 2?\n\nShow your working');
  await expect(dialog).toContainText('Right answer: 50');

  await page.getByLabel('Sheet', { exact: true }).selectOption('Pets');
  await expect(dialog).toContainText('The model is not given the text in "blurb"');
  await expect(dialog).not.toContainText('--');
  await button(page, 'Add it to the question').click();
  await expect(page.getByLabel('Column blurb holds')).toHaveValue('question');
  await expect(button(page, 'Use quiz.xlsx')).toBeInViewport();
  await expect(message).toContainText(`${blurb}\n\nWho keeps the cats?`);
  await expect(dialog).toContainText('Columns not used: "level".');
  await expectAccessible(page);
});

test('a new τ gets its missing critiques', async ({ page, hub }) => {
  await loadModel(page);
  await setUp(page);
  await setMaxTokens(page, 12);
  await page.getByLabel('Number of questions').fill('3');
  await pickMethods(page, 'always');
  await button(page, 'Run').click();
  await expectFinished(page, 3);
  await openSection(page, 'Thresholds');
  await typeValue(page, 'Replay w', 2);
  await typeValue(page, 'Replay τ', 0);
  await expect(page.getByText('3 of 3 drafts halt where no critique was made yet')).toBeVisible();
  await expect(button(page, /τ = 0.00 · Tokens/)).toBeHidden();
  await button(page, 'Compute').click();
  await expect(button(page, /τ = 0.00 · Tokens/)).toBeVisible();
  expect(hub.downloads().filter(({ url }) => !url.includes(TINY))).toEqual([]);
});

test('the classifier downloads on a click that states its size, and offensive text stays hidden', async ({
  page,
  hub,
}) => {
  const classifierDownloads = () => hub.downloads().filter(({ url }) => /toxic-bert.*safetensors/.test(url));
  await loadModel(page);
  await setUp(page);
  await setMaxTokens(page, 4);
  await pickMethods(page, 'vanilla');
  await chooseFile(
    page,
    'prompts.txt',
    '- turnips are dull\\n- turnips ruin soup\\n-\n- leeks are dull\\n- leeks ruin soup\\n-\n',
  );
  await expect(button(page, 'Show the text')).toBeVisible();
  expect(await page.content()).not.toContain('turnips');
  await button(page, 'Use prompts.txt').click();

  const run = button(page, /^Run · \d+ kB classifier$/);
  await expect(run).toBeVisible();
  expect(classifierDownloads()).toEqual([]);
  await run.click();
  await expectFinished(page, 2);
  expect(classifierDownloads()).not.toEqual([]);
  await button(page, /^vanilla · Toxicity/).click();
  await expect(page.getByRole('dialog')).toContainText(/Toxicity 0\.\d\d/);
  expect(await page.content()).not.toContain('turnips');
  await button(page, 'Show the text').click();
  await expect(page.getByRole('dialog')).toContainText('turnips are dull');
});

test('a file dropped on the tab is swept over layer × α, with a control', async ({ page, hub }) => {
  await loadModel(page);
  await setUp(page);
  await setMaxTokens(page, 3);
  await dropFile(
    region(page, 'Experiment'),
    'sums.csv',
    'question,answer\nWhat is 1 + 1?,2\nWhat is 2 + 1?,3\n',
  );
  await button(page, 'Use sums.csv').click();
  await page.getByLabel('Kind of experiment').selectOption('Sweep layer × α');
  await page.getByLabel('Layers').fill('1, 9');
  await expect(page.getByRole('alert')).toContainText('from 0 to 3');
  await page.getByLabel('Layers').fill('1');
  await page.getByLabel('Strengths α').fill('1, 2');
  await page.getByLabel('Random Δ').check();
  const downloads = hub.downloads().length;
  await button(page, 'Run').click();
  await expect(region(page, 'Chosen setting')).toBeVisible();
  await openSection(page, 'Details');
  await expectFinished(page, 12);
  await expect(page.getByRole('rowheader', { name: 'steer (random) layer 1 α 2' }).first()).toBeVisible();
  expect(hub.downloads()).toHaveLength(downloads);
});
