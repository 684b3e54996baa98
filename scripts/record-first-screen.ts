/**
 * Records the runs that the page shows before any download, one tab's at a time. Deliberate gets a critique for every
 * τ at the default w, and for every w at the opening τ. Steer gets a layer × α grid, with what Δ does in each cell.
 *
 *   npx tsx scripts/record-first-screen.ts deliberate|steer [THREADS]
 */
import { readFileSync, writeFileSync } from 'node:fs';
import { cross, range } from 'd3-array';
import { partition, uniqBy } from 'es-toolkit/array';
import { printing } from '../src/cli/terminal.ts';
import type { Run } from '../src/core/run.ts';
import type { Settings } from '../src/core/settings.ts';
import { nodeHost } from '../src/lab/node-host.ts';
import { openDataset } from '../src/lab/node-questions.ts';
import { prepareLab, settleTau } from '../src/lab/node-settings.ts';
import { runMethod } from '../src/methods/run.ts';
import { methodOf } from '../src/methods/table.ts';
import { Session } from '../src/prompting/session.ts';
import { FIRST_SCREEN, parseRecording, RECORDING_VERSION } from '../src/share/recording.ts';
import { PAGE_MAX_TOKENS } from '../src/state/document/preferences.ts';
import { answersToWeigh, deltaKey, type Effect } from '../src/steering/effect.ts';
import { defaultGrid, mapGrid } from '../src/steering/grid.ts';
import { answerProbabilities, nextTokens, tokenShifts } from '../src/steering/measure-effect.ts';
import { haltingPoint, replay, wholeDraft } from '../src/utd/replay.ts';

const MODEL = 'HuggingFaceTB/SmolLM3-3B';
/** Of the gallery's questions, one whose whole draft a critique mends. */
const QUESTION = 'hippo';
const ALPHAS = [-3, -1, 0, 0.5, 1, 2, 3, 5];
/** Every place of the τ line, and of the w slider. */
const TAUS = range(301).map((step) => step / 100);
const WINDOWS = range(1, 41);
const FILE = new URL(`../public/${FIRST_SCREEN}`, import.meta.url);

const [tab, threads] = process.argv.slice(2);
if (tab !== 'deliberate' && tab !== 'steer') throw new Error('Name the tab to record: deliberate or steer.');

const { questions } = await openDataset(`${import.meta.dirname}/gallery/questions.csv`, {});
const question = questions.find(({ id }) => id === QUESTION)!;
const host = nodeHost({ model: MODEL, backend: 'wasm', threads: threads ? Number(threads) : undefined });
const lab = await prepareLab(
  host,
  { thinking: 'off', temperature: 0, maxTokens: PAGE_MAX_TOKENS },
  [],
  printing(),
);
const tau = await settleTau(lab, lab.settings, printing());
// Steering the response alone lets all cells share the prompt's cache.
const base = { ...lab.settings, belief: true, source: 'trigger', positions: 'response', tau } as const;

async function run(change: Partial<Settings>): Promise<Run> {
  const result = await runMethod(lab, question, { ...base, ...change }, { keepDraft: true });
  if (result.error) throw new Error(result.error.message);
  return result;
}

/** The page opens on the first: that of the τ nearest to the calibrated one at which the answer is mended. */
async function deliberations(): Promise<Run[]> {
  const calibrated = await run({ method: 'utd' });
  const pointOf = (rule: Partial<Settings>): number | null =>
    haltingPoint(replay(wholeDraft(calibrated)!, { ...base, ...rule }));
  const seen = new Set([null, pointOf({})]);
  const critiques = (rules: Partial<Settings>[]): Promise<Run[]> => {
    const fresh = uniqBy(rules, pointOf).filter((rule) => !seen.has(pointOf(rule)));
    for (const rule of fresh) seen.add(pointOf(rule));
    return Promise.all(fresh.map((rule) => run({ method: 'utd', ...rule })));
  };
  const outwards = TAUS.toSorted((a, b) => Math.abs(a - tau) - Math.abs(b - tau));
  const byTau = [calibrated, ...(await critiques(outwards.map((each) => ({ tau: each }))))];
  const first = byTau.find(({ grade }) => grade?.correct) ?? calibrated;
  const byWindow = WINDOWS.map((window) => ({ window, tau: first.settings.tau }));
  const rest = await critiques([...byWindow, { tau: 0, halt: 'end' }]);
  return [first, ...byTau.filter((other) => other !== first), ...rest];
}

async function effectAt([layer, alpha]: [number, number], answers: string[]): Promise<Effect> {
  const session = new Session(lab, question, { ...base, method: 'steer', layer, alpha });
  const turn = await session.generate(session.opening());
  return {
    ...{ delta: deltaKey(base, lab.trigger), layer, alpha },
    p: await answerProbabilities(session, answers),
    random: await answerProbabilities(session, answers, true),
    shifts: await tokenShifts(session, turn),
    next: await nextTokens(session, turn, 0),
  };
}

async function steerings(): Promise<{ runs: Run[]; effects: Effect[] }> {
  const vanilla = await run({ method: 'vanilla' });
  const grid = cross(defaultGrid(lab.engine.info).layers, ALPHAS);
  const others = await Promise.all([
    run({ method: 'wait' }),
    ...grid.map(([layer, alpha]) => run({ method: 'steer', layer, alpha })),
  ]);
  const map = mapGrid(lab.engine.info);
  const { labels } = answersToWeigh({ question, grade: vanilla.grade });
  const cells = uniqBy([...grid, ...cross(map.layers, map.alphas)], String);
  return {
    runs: [vanilla, ...others],
    effects: await Promise.all(cells.map((cell) => effectAt(cell, labels))),
  };
}

const before = parseRecording(readFileSync(FILE, 'utf8'));
const [deliberated, steered] = partition(before.runs, ({ settings }) => Boolean(methodOf(settings).gated));
const [first, ...halts] = tab === 'deliberate' ? await deliberations() : deliberated;
const { runs, effects } = tab === 'steer' ? await steerings() : { runs: steered, effects: before.effects };
await host.dispose();

// To keep the file small, only the first run keeps its alternatives, and figures keep four decimals.
const lean = JSON.parse(
  JSON.stringify([...halts, ...runs], (key, value) => (key === 'top' ? undefined : value)),
) as Run[];
const recording = { version: RECORDING_VERSION, searched: questions.length, runs: [first, ...lean], effects };
const text = JSON.stringify(recording, (_, value) => (typeof value === 'number' ? +value.toFixed(4) : value));
writeFileSync(FILE, `${text}\n`);
console.error(`Recorded ${recording.runs.length} runs in public/${FIRST_SCREEN}.`);
