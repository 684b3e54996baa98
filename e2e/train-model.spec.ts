import { readFileSync } from 'node:fs';
import type { Page } from '@playwright/test';
import { blobSource } from '../src/io/source.ts';
import { traceKey } from '../src/retrace/format.ts';
import { readTraces } from '../src/retrace/read.ts';
import { readReview, reviewSample } from '../src/retrace/review.ts';
import { downloaded, fileOf } from './support/files.ts';
import {
  button,
  expect,
  expectAccessible,
  loadButton,
  loadModel,
  modelChip,
  openTab,
  region,
  test,
} from './support/page.ts';

const TRACES = 'trainer/starter/traces.jsonl';
const sourceOf = (content: Buffer) => blobSource('file', new Blob([new Uint8Array(content)]));

const losses = (step: number, loss: number) => ({
  step,
  loss,
  parts: { draft: loss, critique: 2 * loss, answer: loss / 2 },
});
const TRAINING_LOG = [
  {
    kind: 'thinktwice-training',
    version: 1,
    program: 'sft',
    model: { name: 'test/tiny', revision: 'r' },
    data: { name: 'traces.jsonl', hash: 'h', train: 30, heldOut: 3, tooLong: 0 },
    settings: {},
    parts: ['draft', 'critique', 'answer'],
  },
  { event: 'start', step: 0, steps: 4, device: 'cpu', precision: 'f32', processes: 1 },
  { event: 'held-out', ...losses(0, 3) },
  ...[1, 2].map((step) => ({ event: 'step', ...losses(step, 3 - step), learningRate: 0.1 })),
  { event: 'held-out', ...losses(2, 1.5) },
]
  .map((line) => `${JSON.stringify(line)}\n`)
  .join('');

/** As on a slow disk: later writes wait behind a transaction that lasts until the page is left. */
const stallReviewWrites = (page: Page) =>
  page.evaluate(
    () =>
      new Promise<void>((stalled) => {
        const opening = indexedDB.open('thinktwice');
        opening.onsuccess = () => {
          const store = opening.result.transaction('reviews', 'readwrite').objectStore('reviews');
          const keepBusy = () => {
            store.count().onsuccess = () => (stalled(), keepBusy());
          };
          keepBusy();
        };
      }),
  );

test('traces are browsed and reviewed, and a tuned model is loaded', async ({ page, hub }) => {
  const openTraining = async () => {
    await openTab(page, 'Train');
    await page.getByRole('radio', { name: 'A model that critiques itself' }).check();
  };
  const sample = await reviewSample(readTraces(sourceOf(readFileSync(TRACES))), { seed: 0, size: 1000 });
  const desk = page.getByRole('group', { name: 'Trace under review' });
  await openTraining();

  await test.step('a file that holds no traces', async () => {
    await page
      .getByLabel('Open a file of traces')
      .setInputFiles(fileOf('quiz.jsonl', '{"question":"Why?","drafts":"So."}\n'));
    await expect(page.getByRole('alert')).toContainText('has no draft, no critique, no answer');
  });

  await test.step('statistics and search', async () => {
    await button(page, 'See model-written examples').click();
    await expect(page.getByRole('row', { name: /^Total/ })).toContainText(String(sample.length));
    await page.getByLabel('Search the traces').fill(sample[5]!.critique);
    await expect(region(page, 'Traces').locator('summary')).toContainText([sample[5]!.question]);
    await expect(region(page, 'Traces').getByRole('status')).toHaveText('1–1');
  });

  await test.step('the seeded sample is reviewed by keyboard, across a reload', async () => {
    await button(page, 'Start reviewing').click();
    await expect(desk).toContainText(sample[0]!.critique);
    for (const key of 'ara') await page.keyboard.press(key);
    await stallReviewWrites(page);
    for (const key of ['ArrowLeft', 'u']) await page.keyboard.press(key);
    await expect(desk).toContainText('1 accepted, 1 rejected');
    await page.reload();
    await openTraining();
    await page.getByLabel('Open a file of traces').setInputFiles(TRACES);
    await button(page, 'Go on reviewing').click();
    await expect(desk).toContainText(sample[2]!.critique);
    const { verdicts } = await readReview(sourceOf(await downloaded(page, button(page, 'Save the review'))));
    expect(verdicts).toEqual({ [traceKey(sample[0]!)]: 'accept', [traceKey(sample[1]!)]: 'reject' });
  });

  await test.step('the command follows the model, the review and the settings', async () => {
    expect(hub.requests).toEqual([]);
    await loadModel(page);
    await expect(region(page, 'Traces')).toContainText('Mean tokens (tiny)');
    await page.getByRole('radio', { name: 'Paper' }).check();
    await page.getByLabel('LoRA rank').fill('4');
    await expect(region(page, 'Fine-tune').locator('code')).toHaveText(
      'thinktwice train sft traces.jsonl --out tuned --model test/tiny --review review.json --preset paper --rank 4',
    );
    await expect(region(page, 'Fine-tune')).toContainText('never reaches its peak');
  });

  await test.step('loss curves, also of a log that ends in half a line', async () => {
    const open = (text: string) =>
      page.getByLabel(/training\.jsonl/).setInputFiles(fileOf('training.jsonl', text));
    await open('{"step": 1}\n');
    await expect(page.getByRole('alert')).toContainText('training log');
    await open(`${TRAINING_LOG}{"event":"st`);
    await expect(region(page, 'Result')).toContainText('unfinished at step 2 of 4');
    await expect(region(page, 'Result')).toContainText(/Held out 3.00 → 1.50.*critique 6.00 → 3.00/);
    await expectAccessible(page);
  });

  await test.step('the result loads', async () => {
    await page.getByLabel(/^Open the folder/).setInputFiles('tests/fixtures/tiny-adapter-ends');
    await loadButton(page).click();
    await expect(modelChip(page)).toContainText('tiny + adapter wasm · q8');
  });
});
