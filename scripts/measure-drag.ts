/**
 * Measures what dragging τ over a draft of 1,000 tokens costs the main thread. The draft is the first
 * screen's, repeated with rising surprisal, so that the halting point sweeps all of it.
 *
 *   npm run build && npx tsx scripts/measure-drag.ts
 */
import { readFileSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import { chromium } from '@playwright/test';
import { HOST } from '../src/server/address.ts';
import { startAppServer } from '../src/server/app-server.ts';
import { FIRST_SCREEN, parseRecording } from '../src/state/recording.ts';
import { wholeDraft } from '../src/utd/replay.ts';
import { findChromium } from './chromium.js';

const TOKENS = 1000;
const MOVES = 100;

interface TraceEvent {
  name: string;
  pid: number;
  tid: number;
  /** Microseconds on a core, which other programs do not inflate. */
  tdur?: number;
  args: { name?: string };
}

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

const server = await startAppServer('dist/app', 0);
const browser = await chromium.launch({ executablePath: findChromium() });
const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
await page.route(`**/${FIRST_SCREEN}`, (route) => route.fulfill({ json }));
await page.goto(`http://${HOST}:${(server.address() as AddressInfo).port}/`, { waitUntil: 'networkidle' });
await page.getByRole('slider', { name: 'τ line' }).hover();
await page.mouse.down();
const plot = (await page.locator('.chart-plot').boundingBox())!;

await browser.startTracing(page, { categories: ['toplevel'] });
await page.mouse.move(plot.x + 100, plot.y + 5, { steps: MOVES / 2 });
await page.mouse.move(plot.x + 100, plot.y + plot.height, { steps: MOVES / 2 });
const events = (JSON.parse(String(await browser.stopTracing())) as { traceEvents: TraceEvent[] }).traceEvents;
await browser.close();
server.close();

const mains = new Set(
  events.filter(({ args }) => args.name === 'CrRendererMain').map(({ pid, tid }) => `${pid}:${tid}`),
);
const tasks = events
  .filter(({ name, pid, tid }) => name.endsWith('::RunTask') && mains.has(`${pid}:${tid}`))
  .map(({ tdur = 0 }) => tdur / 1000)
  .sort((a, b) => b - a);
const total = tasks.reduce((sum, task) => sum + task, 0);
console.log(`${(total / MOVES).toFixed(1)} ms a move`);
console.log(
  `${MOVES} longest tasks: median ${tasks[MOVES / 2]!.toFixed(1)} ms, longest ${tasks[0]!.toFixed(1)} ms`,
);
