/**
 * Measures what long drafts cost the page's main thread. First τ is dragged over 1,000 tokens: the first screen's
 * draft, repeated with rising surprisal, so that the halting point sweeps all of it. Then a made-up model thinks for
 * 8,000 tokens in the worker, and that trace is scrolled, pointed at, and opened from a link in which τ sweeps it.
 *
 *   npm run build && npx tsx scripts/measure-drag.ts
 */
import { readFileSync } from 'node:fs';
import { chromium, type Page } from '@playwright/test';
import { APP, originOf } from '../e2e/support/app.ts';
import { type Grammar, loadThinker } from '../e2e/support/thinker.ts';
import type { Run, Thinking } from '../src/core/run.ts';
import { startAppServer } from '../src/server/app-server.ts';
import { encodeLink } from '../src/share/link.ts';
import { snapshotOf } from '../src/share/snapshot.ts';
import { FIRST_SCREEN, parseRecording } from '../src/share/recording.ts';
import { wholeDraft } from '../src/utd/replay.ts';
import { findChromium } from './chromium.js';
import { printTaskTimes } from './task-times.ts';

const [SHORT, LONG] = [1000, 8000];
const MOVES = 100;

const server = await startAppServer(APP, 0);
const browser = await chromium.launch({ executablePath: findChromium() });

async function openPage(): Promise<Page> {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  page.setDefaultTimeout(300_000);
  return page;
}

/** The address is written once the page rests, and that counts too. */
async function measure(
  name: string,
  page: Page,
  moves: number | undefined,
  work: () => Promise<void>,
): Promise<void> {
  console.log(name);
  await printTaskTimes(browser, page, moves, async () => {
    await work();
    await page.waitForTimeout(1000);
  });
}

async function drag(name: string, page: Page): Promise<void> {
  await page.getByRole('slider', { name: 'τ line' }).hover();
  const plot = (await page.locator('.chart-plot').boundingBox())!;
  await measure(name, page, MOVES, async () => {
    await page.mouse.down();
    await page.mouse.move(plot.x + 100, plot.y + 5, { steps: MOVES / 2 });
    await page.mouse.move(plot.x + 100, plot.y + plot.height, { steps: MOVES / 2 });
    await page.mouse.up();
  });
}

const { version, runs } = parseRecording(readFileSync(`public/${FIRST_SCREEN}`, 'utf8'));
const draft = wholeDraft(runs[0])!;

function sweptRun(length: number, thinking?: Thinking): Run {
  const tokens = Array.from({ length }, (_, at) => ({
    ...draft.tokens[at % draft.tokens.length]!,
    surprisal: (2 * at) / length,
  }));
  return { ...runs[0], phases: [{ ...draft, tokens, thinking }], ghost: undefined, firedAt: null };
}

const short = await openPage();
await short.route(`**/${FIRST_SCREEN}`, (route) =>
  route.fulfill({ json: { version, runs: [sweptRun(SHORT)] } }),
);
await short.goto(originOf(server), { waitUntil: 'networkidle' });
await drag(`Dragging τ over ${SHORT} tokens`, short);
await short.close();

const [OPENERS, NOUNS, VERBS] = [
  ['So', 'Then', 'Now', 'Also', 'Wait', 'Actually'],
  [' light', ' water', ' heat', ' salt', ' iron'],
  [' warms', ' moves', ' bends', ' holds'],
];
const followedBy = (words: string[], next: string[]): Grammar =>
  Object.fromEntries(words.map((word) => [word, next]));
/** Sentences of random words, in paragraphs, without end. */
const RAMBLING: Grammar = {
  ...followedBy(['<think>', '.\n\n', '. ', '; ', '? '], OPENERS),
  ...followedBy([...OPENERS, ...VERBS], NOUNS),
  ...followedBy(NOUNS, [...VERBS, ' the']),
  ' the': [' rest'],
  ' rest': ['.\n\n', '. ', '; ', '? '],
};

const live = await openPage();
await live.goto(originOf(server), { waitUntil: 'networkidle' });
await loadThinker(live, RAMBLING);
await live.getByText('Generation', { exact: true }).click();
await live.getByLabel('Max tokens').fill(String(LONG));
await live.getByLabel('Temperature').fill('0.6');
await live.getByLabel('Threshold τ, typed').fill('3');
await live.getByRole('textbox', { name: 'Question', exact: true }).fill('Why?');
const thinking = live.locator('.thinking .text-box');
// Polling by a locator would itself be a task of the page, and a long one.
const ended = (): Promise<unknown> =>
  live.waitForFunction(() => document.querySelector('.thinking-unclosed'), undefined, { polling: 500 });
await measure(`Streaming ${LONG} tokens`, live, undefined, async () => {
  await live.keyboard.press('Enter');
  await ended();
});
await live.getByRole('button', { name: `Thinking ${LONG} tokens` }).waitFor();

const height = await thinking.evaluate((box) => box.scrollHeight);
await thinking.hover();
await measure('Scrolling through them', live, MOVES, async () => {
  for (let move = 0; move < MOVES; move++) await live.mouse.wheel(0, -height / MOVES);
});
const plot = (await live.locator('.chart-plot').boundingBox())!;
await live.mouse.move(plot.x, plot.y + plot.height - 5);
await measure('Pointing along their curve', live, MOVES, () =>
  live.mouse.move(plot.x + plot.width, plot.y + plot.height - 5, { steps: MOVES }),
);
await drag('Dragging τ over them', live);
await live.close();

const swept = sweptRun(LONG, { tokens: LONG - 100, closed: true });
const snapshot = snapshotOf({ ...swept, runs: [swept], signals: [swept.settings.signal] });
const linked = await openPage();
await linked.goto(originOf(server) + (await encodeLink({ tab: 'deliberate', snapshot })), {
  waitUntil: 'networkidle',
});
await drag(`Dragging τ across all ${LONG} tokens of a link`, linked);

await browser.close();
server.close();
