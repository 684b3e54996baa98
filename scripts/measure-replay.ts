/**
 * Measures what dragging τ, then w, over a made-up log of 1,000 questions costs the main thread.
 *
 *   npm run build && npx tsx scripts/measure-replay.ts
 */
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { chromium } from '@playwright/test';
import { APP, originOf } from '../e2e/support/app.ts';
import { startAppServer } from '../src/server/app-server.ts';
import { findChromium } from './chromium.js';
import { madeUpLog } from './made-up-log.ts';
import { printTaskTimes } from './task-times.ts';

const QUESTIONS = 1000;
const MOVES = 40;

const server = await startAppServer(APP, 0);
const browser = await chromium.launch({ executablePath: findChromium() });
const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
page.setDefaultTimeout(300_000);
await page.goto(originOf(server));
await page.getByRole('tab', { name: 'Evaluate' }).click();
const folder = await mkdtemp(path.join(tmpdir(), 'measure-replay-'));
const log = path.join(folder, 'made-up.jsonl');
await writeFile(log, madeUpLog(QUESTIONS));
await page.getByLabel('Open logs').setInputFiles(log);
await page.getByRole('region', { name: 'Results', exact: true }).waitFor();
await page.getByRole('tab', { name: 'Thresholds' }).click();

// The drafts' peaks lie in the upper half of τ's track, and only there does a move change who fires.
for (const [name, from] of [
  ['Replay τ', 0.5],
  ['Replay w', 0],
] as const) {
  const slider = page.getByRole('slider', { name });
  await slider.hover();
  const { x, y, width, height } = (await slider.boundingBox())!;
  console.log(name);
  await printTaskTimes(browser, page, MOVES, async () => {
    await page.mouse.down();
    await page.mouse.move(x + width, y + height / 2, { steps: MOVES / 2 });
    await page.mouse.move(x + from * width, y + height / 2, { steps: MOVES / 2 });
    await page.mouse.up();
  });
}
await browser.close();
server.close();
await rm(folder, { recursive: true });
