/**
 * Measures what dragging τ over a draft of 1,000 tokens costs the main thread. The draft is the first
 * screen's, repeated with rising surprisal, so that the halting point sweeps all of it.
 *
 *   npm run build && npx tsx scripts/measure-drag.ts
 */
import { readFileSync } from 'node:fs';
import { chromium } from '@playwright/test';
import { APP, originOf } from '../e2e/support/app.ts';
import { startAppServer } from '../src/server/app-server.ts';
import { FIRST_SCREEN, parseRecording } from '../src/state/recording.ts';
import { wholeDraft } from '../src/utd/replay.ts';
import { findChromium } from './chromium.js';
import { printTaskTimes } from './task-times.ts';

const TOKENS = 1000;
const MOVES = 100;

const { version, runs } = parseRecording(readFileSync(`public/${FIRST_SCREEN}`, 'utf8'));
const draft = wholeDraft(runs[0])!;
const tokens = Array.from({ length: TOKENS }, (_, at) => ({
  ...draft.tokens[at % draft.tokens.length]!,
  surprisal: (2 * at) / TOKENS,
}));
const json = {
  version,
  runs: [{ ...runs[0], phases: [{ ...draft, tokens }], ghost: undefined, firedAt: null }],
};

const server = await startAppServer(APP, 0);
const browser = await chromium.launch({ executablePath: findChromium() });
const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
await page.route(`**/${FIRST_SCREEN}`, (route) => route.fulfill({ json }));
await page.goto(originOf(server), { waitUntil: 'networkidle' });
await page.getByRole('slider', { name: 'τ line' }).hover();
await page.mouse.down();
const plot = (await page.locator('.chart-plot').boundingBox())!;

await printTaskTimes(browser, page, MOVES, async () => {
  await page.mouse.move(plot.x + 100, plot.y + 5, { steps: MOVES / 2 });
  await page.mouse.move(plot.x + 100, plot.y + plot.height, { steps: MOVES / 2 });
});
await browser.close();
server.close();
