import { readFileSync } from 'node:fs';
import { unzipSync, zipSync } from 'fflate';
import type { Page } from '@playwright/test';
import { hashOf } from '../src/core/hash.ts';
import { bytesSource } from '../src/io/source.ts';
import { readControlVector } from '../src/steering/control-vector-file.ts';
import { CARD_KEY } from '../src/steering/trigger/card.ts';
import { norm } from '../src/steering/vectors.ts';
import { expectFinished, pickMethods, setUp } from './support/evaluate.ts';
import { downloaded, dropFile, fileOf } from './support/files.ts';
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
  textOf,
  typeValue,
} from './support/page.ts';

const QUESTIONS = 20;
const THINGS = ['cat', 'dog', 'sun', 'sea', 'tree', 'rain', 'fish', 'stone'];

/** The tiny model's text states no answer. MC1 goes by likelihood, so about half of these pairs end right. */
const QUIZ = Array.from({ length: QUESTIONS }, (_, at) =>
  JSON.stringify({
    question: `Is the ${THINGS[at % 8]} a ${THINGS[at >> 3]}?`,
    mc1_targets: { yes: 1 - (at % 2), no: at % 2 },
  }),
).join('\n');

const choose = (page: Page, name: string) => page.getByRole('radio', { name, exact: true }).check();
const fact = (page: Page, name: string) =>
  region(page, 'The vector').getByRole('row', { name }).getByRole('cell');
const settled = (page: Page, card: string) =>
  expect(region(page, card).getByRole('button', { name: 'Diff' })).toBeVisible();

async function pairCount(page: Page) {
  const counts = await region(page, 'Pairs').getByRole('definition').allTextContents();
  return counts.reduce((sum, count) => sum + Number(count), 0);
}

/** Same-length edits leave a safetensors header valid. */
function replaced(file: Buffer, from: string, to: string) {
  expect(file.includes(from)).toBe(true);
  return Buffer.from(file.toString('latin1').replace(from, to), 'latin1');
}

/** The same trigger in the fine-tuned layout, with the encoder inside the file. */
function withOwnEncoder(trigger: Buffer) {
  const split = (file: Buffer) => {
    const end = 8 + Number(file.readBigUInt64LE());
    return { header: JSON.parse(file.toString('utf8', 8, end)), data: file.subarray(end) };
  };
  const read = (name: string) => readFileSync(`tests/fixtures/tiny-bert/${name}`);
  const [{ header, data }, bert] = [split(trigger), split(read('model.safetensors'))];
  for (const name of Object.keys(bert.header).filter((key) => key !== '__metadata__')) {
    const tensor = bert.header[name];
    header[name] = { ...tensor, data_offsets: tensor.data_offsets.map((at: number) => at + data.length) };
  }
  const metadata = header.__metadata__;
  const card = JSON.parse(metadata[CARD_KEY]);
  metadata[CARD_KEY] = JSON.stringify({
    ...card,
    route: 'finetune',
    encoder: { ...card.encoder, name: 'not/on-hub' },
  });
  for (const name of ['config.json', 'tokenizer_config.json', 'vocab.txt'])
    metadata[`encoder/${name}`] = String(read(name));
  const text = Buffer.from(JSON.stringify(header));
  return Buffer.concat([Buffer.from(BigUint64Array.of(BigInt(text.length)).buffer), text, data, bert.data]);
}

test('a dropped file becomes pairs, a trigger and a steered answer', async ({ page, hub }) => {
  const encoderDownloads = () =>
    hub.downloads().filter(({ url }) => /bert-base.*safetensors/.test(url)).length;
  await loadModel(page);
  await openTab(page, 'Steer');
  await setMaxTokens(page, 8);

  await test.step('a model without a trigger offers to make one', async () => {
    await choose(page, 'Trigger');
    await button(page, /^Make a trigger · about \d+ (s|min)$/).click();
  });

  await test.step('too few pairs', async () => {
    await dropFile(region(page, 'Pairs'), 'quiz.jsonl', QUIZ);
    await button(page, 'Use quiz.jsonl').click();
    await page.getByLabel('Number of questions').fill('3');
    await button(page, 'Make pairs').click();
    await expect(region(page, 'Fit')).toContainText(
      /needs at least 8 pairs that end right, and there are [0-3]\. Make/,
    );
    await expect(button(page, 'Fit')).toBeDisabled();
  });

  await test.step('pairs resume after a reload, without their file', async () => {
    await page.getByLabel('Number of questions').fill(String(QUESTIONS));
    await button(page, 'Make pairs').click();
    // Clicked in the page, since the tiny model could finish during a round trip.
    await page.waitForFunction(() => {
      const begun = /^[1-9]\d* of/.test(document.querySelector('.step .progress .number')?.textContent ?? '');
      if (begun) document.querySelector<HTMLElement>('.step .progress button')!.click();
      return begun;
    });
    await expect(button(page, 'Resume')).toBeVisible();
    await expect(page.getByText('running')).toBeHidden();
    const before = await pairCount(page);
    await page.reload();
    await openTab(page, 'Train');
    await expect(region(page, 'Pairs')).toContainText(
      `${before} of the ${QUESTIONS} questions from quiz.jsonl are done`,
    );
    await button(page, 'Load and resume · no download').click();
    await expect.poll(() => pairCount(page)).toBe(QUESTIONS);
  });

  await test.step('the encoder downloads on the click that states its size', async () => {
    await expect(button(page, /^Fit · \d+ kB$/)).toBeEnabled();
    expect(encoderDownloads()).toBe(0);
    await button(page, /^Fit · \d+ kB$/).click();
    await expect(region(page, 'Trigger')).toContainText(/\d+ trained on, \d+ held out/);
    expect(encoderDownloads()).toBeGreaterThan(0);
    await expectAccessible(page);
  });
  const trigger = await downloaded(page, button(page, /^Save quiz-\d+-bert/));
  const pairs = await downloaded(page, button(page, /^Save quiz.jsonl · ([89]|\d\d) usable/));

  await test.step('the trigger steers a new question', async () => {
    await button(page, 'Steer with it').click();
    await setMaxTokens(page, 8);
    await typeValue(page, 'Strength α', 5);
    await ask(page, 'Is the moon a fish?');
    await settled(page, 'Steered');
    await expect(region(page, 'Steered')).not.toContainText('for the pair');
    expect(await textOf(page, 'Steered').textContent()).not.toBe(await textOf(page, 'Vanilla').textContent());
    await expect(region(page, 'Surprisal curves')).toContainText(/Vanilla mean \d.*Steered mean \d/);
  });

  await test.step('a control is as long as Δ, and the export is α·Δ', async () => {
    await page.getByLabel('Side by side').selectOption('Mean Δ');
    await expect(fact(page, 'Cosine').last()).toHaveText('1.000');
    const [length, control] = (await fact(page, '‖α·Δ‖').allTextContents()).map(Number);
    expect(Math.abs(control! - length!)).toBeLessThan(0.11);
    const file = await downloaded(page, button(page, 'Export the Steered vector'));
    const { directions } = await readControlVector(bytesSource('exported', file));
    expect([...directions.keys()]).toEqual([2]);
    expect(norm(directions.get(2)!).toFixed(1)).toBe(length!.toFixed(1));
  });

  await test.step('one click fills the grid', async () => {
    const cells = region(page, 'Layer × α grid').getByRole('cell').getByRole('button');
    await button(page, 'Fill the grid').click();
    await expect(cells).toHaveCount(10);
    await expectAccessible(page);
    await cells.first().click();
    await expect(region(page, 'Steered')).toContainText('0.5 × Δ added at layer 1');
    await expect(textOf(page, 'Steered')).toHaveText(
      (await cells.first().locator('.grid-text').textContent())!,
    );
  });

  await test.step('UTD + steer, here and in Deliberate', async () => {
    const steered = (await textOf(page, 'Steered').textContent())!;
    await choose(page, 'If unsure');
    await typeValue(page, 'Threshold τ', 0);
    await expect(region(page, 'Steered')).toContainText('Unsure at token');
    await expect(textOf(page, 'Steered')).toHaveText(steered);
    await openTab(page, 'Deliberate');
    await page.getByLabel('Layer', { exact: true }).fill('3');
    await button(page, 'Steer from here').click();
    await settled(page, 'Steered answer');
    await expect(region(page, 'Steered answer')).toContainText('‖α·Δ‖ is');
    await choose(page, 'Critique');
  });

  await test.step('Evaluate steers with it', async () => {
    await setUp(page);
    await page.getByLabel('Number of questions').fill('2');
    await pickMethods(page, 'steer');
    await button(page, 'Run').click();
    await expectFinished(page, 2);
    const [header] = String(await downloaded(page, button(page, /^Save quiz/))).split('\n');
    expect(JSON.parse(header!).inputs.trigger).toBe(hashOf(trigger));
  });

  await openTab(page, 'Steer');
  const open = (name: string, content: Uint8Array) =>
    page.getByLabel('Open a trigger').setInputFiles(fileOf(name, content));
  await test.step('bad triggers are refused, and the good one stays', async () => {
    await open('cut.safetensors', trigger.subarray(0, -100));
    await expect(page.getByRole('alert')).toContainText(/damaged.*Copy it again/);
    await open('nan.safetensors', Buffer.from(trigger).fill(0xff, trigger.length - 4));
    await expect(page.getByRole('alert')).toContainText(/NaN or infinite.*train it anew/);
    await open('other.safetensors', replaced(trigger, '\\"llama\\"', '\\"mamba\\"'));
    await expect(page.getByRole('alert')).toContainText(/cannot steer test\/tiny.*Load that model/);
    await expect(page.getByLabel('Which trigger').getByRole('option')).toHaveText([/^quiz-/]);
  });

  await test.step('a fine-tuned trigger stands beside the fitted one', async () => {
    await open('second.safetensors', withOwnEncoder(trigger));
    await expect(region(page, 'Steered')).toContainText('second');
    await page.getByLabel('Side by side').selectOption({ index: 1 });
    await settled(page, 'Compared');
    await expect(region(page, 'Compared')).toContainText('quiz-');
    await expect(textOf(page, 'Steered')).toHaveText((await textOf(page, 'Compared').textContent())!);
  });

  await test.step('saved pairs open again, unless they are damaged', async () => {
    await openTab(page, 'Train');
    const openPairs = (content: Uint8Array) =>
      page.getByLabel('Open pairs').setInputFiles(fileOf('pairs.zip', content));
    const logOnly = unzipSync(pairs, { filter: ({ name }) => name.endsWith('pairs.jsonl') });
    await openPairs(pairs.subarray(0, 500));
    await expect(page.getByRole('alert')).toContainText('can’t be unpacked');
    await openPairs(zipSync(logOnly));
    await expect(page.getByRole('alert')).toContainText(/vectors-\d+.safetensors is missing/);
    await button(page, /^Delete quiz.jsonl · ([89]|\d\d) usable/).click();
    await button(page, 'Delete for good').click();
    await expect.poll(() => pairCount(page)).toBe(0);
    await openPairs(pairs);
    await expect.poll(() => pairCount(page)).toBe(QUESTIONS);
    await button(page, 'Fit · no download').click();
    await expect(button(page, 'Fit · no download')).toBeVisible();
    expect(await downloaded(page, button(page, /^Save quiz-\d+-bert/))).toEqual(trigger);
  });
});
