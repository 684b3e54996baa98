import { chooseFile, expectFinished, pickMethods, setUp } from './support/evaluate.ts';
import { downloaded } from './support/files.ts';
import { button, expect, loadModel, openTab, region, setMaxTokens, test, textOf } from './support/page.ts';

test('a real model is evaluated across a reload in mid-run, and its code is run', async ({ page }) => {
  const savedRuns = async (dataset = 'built-in') =>
    String(await downloaded(page, button(page, new RegExp(`^Save ${dataset}`))))
      .split('\n')
      .filter((line) => line.startsWith('{"type":"run"'));
  await page.goto('/');
  await loadModel(page, 'HuggingFaceTB/SmolLM2-135M-Instruct');
  await setUp(page);
  await setMaxTokens(page, 6);
  // Enough runs that a fast machine is still at work when the page reloads.
  await page.getByLabel('Number of questions').fill('20');
  await pickMethods(page, 'vanilla', 'wait');
  await button(page, 'Run').click();
  await expect(region(page, 'Results')).toContainText(/Runs: [1-9]\d* done/);

  await page.reload();
  await openTab(page, 'Evaluate');
  await expect(page.getByText(/This log holds [1-9]\d? of its 40 runs/)).toBeVisible();
  const before = await savedRuns();
  await button(page, 'Load and resume · no download').click();
  await expectFinished(page, 40);
  const after = await savedRuns();
  expect(after.slice(0, before.length)).toEqual(before);
  const keys = after.map((line) => JSON.parse(line)).map(({ index, arm }) => `${arm} ${index}`);
  expect(keys.sort()).toEqual(
    ['vanilla', 'wait'].flatMap((arm) => Array.from({ length: 20 }, (_, at) => `${arm} ${at}`)).sort(),
  );

  await button(page, /^wait · Tokens/).click();
  await page.getByRole('dialog').getByRole('listitem').getByRole('button').first().click();
  const answer = page.getByRole('dialog').locator('.prose').first();
  await expect(answer).toContainText(/\w+ \w+/);
  const text = (await answer.textContent())!;
  await button(page, 'Open in Steer').click();
  await expect(textOf(page, 'Vanilla')).toHaveText(text);
  await expect(textOf(page, '“Wait,”')).toContainText(/^Wait,/);

  // The prompts are equal, so the model writes its function once.
  const checks = [
    'assert candidate(2, 3) == 5',
    'assert candidate(2, 3) == 6',
    'import js',
    'bytearray(2 ** 30)',
  ];
  const tasks = checks.map((check, at) => ({
    task_id: `add/${at}`,
    prompt: 'def add(a, b):\n    """Return the sum of a and b."""\n',
    entry_point: 'add',
    canonical_solution: '    return a + b\n',
    test: `def check(candidate):\n    ${check}\n`,
  }));
  await setUp(page);
  await chooseFile(page, 'add.json', JSON.stringify(tasks));
  await button(page, 'Use add.json').click();
  await setMaxTokens(page, 40);
  await pickMethods(page, 'vanilla');
  await button(page, /^Run · \d+ MB of Python$/).click();
  await expectFinished(page, 4);
  expect(await page.evaluate(() => crossOriginIsolated)).toBe(true);
  const grades = (await savedRuns('add'))
    .map((line) => JSON.parse(line))
    .sort((a, b) => a.index - b.index)
    .map(({ outcome }) => outcome.grade);
  expect(grades.map(({ correct, detail }) => correct || detail.split(/[:,]/)[0])).toEqual([
    true,
    'AssertionError',
    'ModuleNotFoundError',
    'MemoryError',
  ]);
});
