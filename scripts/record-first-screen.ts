/**
 * Records the runs that the page shows before any download: one question, a critique for every halting
 * point that the τ line and the w slider can reach, and a layer × α grid with what Δ does in each cell.
 *
 *   npx tsx scripts/record-first-screen.ts [BUILT_IN_QUESTION_ID]
 */
import { writeFileSync } from 'node:fs';
import { cross, range } from 'd3-array';
import { uniqBy } from 'es-toolkit/array';
import { methodOf } from '../src/methods/table.ts';
import { Session } from '../src/prompting/session.ts';
import { answersToWeigh, deltaKey, type Effect } from '../src/steering/effect.ts';
import { mapGrid } from '../src/steering/grid.ts';
import { answerProbabilities, nextTokens, tokenShifts } from '../src/steering/measure-effect.ts';
import { printing } from '../src/cli/terminal.ts';
import { nodeHost } from '../src/lab/node-host.ts';
import { prepareLab, settleTau } from '../src/lab/node-settings.ts';
import type { Run } from '../src/core/run.ts';
import type { Settings } from '../src/core/settings.ts';
import { runMethod } from '../src/methods/run.ts';
import { DEFAULT_MODEL } from '../src/models/catalog.ts';
import { FIRST_SCREEN, type Recording, RECORDING_VERSION } from '../src/share/recording.ts';
import { PAGE_MAX_TOKENS } from '../src/state/document/preferences.ts';
import { BUILT_IN_QUESTIONS } from '../src/tasks/built-in.ts';
import { haltingPoint, replay, wholeDraft } from '../src/utd/replay.ts';

const QUESTION = 'desert';
const LAYERS = [8, 16, 24];
const ALPHAS = [-5, -4, -3, -2, -1, 0, 1, 2, 3, 4, 5];
/** Every place of the τ line, and of the w slider. */
const TAUS = range(301).map((step) => step / 100);
const WINDOWS = range(1, 41);

const id = process.argv[2] ?? QUESTION;
const question = BUILT_IN_QUESTIONS.find((item) => item.id === id);
if (!question) throw new Error(`No built-in question has the id "${id}".`);

const host = nodeHost({ model: DEFAULT_MODEL, weights: 'q8' });
const lab = await prepareLab(host, { maxTokens: PAGE_MAX_TOKENS }, [], printing());
const base = { ...lab.settings, belief: true, tau: await settleTau(lab, lab.settings, printing()) };
const run = async (change: Partial<Settings>): Promise<Run> => {
  const result = await runMethod(lab, question, { ...base, ...change }, { keepDraft: true });
  if (result.error) throw new Error(result.error.message);
  return result;
};

const first = await run({ method: 'utd' });
const draft = wholeDraft(first)!;
const rules = [
  ...cross(WINDOWS, TAUS, (window, tau) => ({ window, tau, halt: 'now' as const })),
  { tau: 0, halt: 'end' as const },
];
const byPoint = new Map(rules.map((rule) => [haltingPoint(replay(draft, { ...base, ...rule })), rule]));
byPoint.delete(null);
byPoint.delete(haltingPoint(replay(draft, base)));

const rest = await Promise.all([
  ...[...byPoint.values()].map((rule) => run({ method: 'utd', ...rule })),
  run({ method: 'vanilla' }),
  run({ method: 'wait' }),
]);
const grid = await Promise.all(
  LAYERS.flatMap((layer) => ALPHAS.map((alpha) => run({ method: 'steer', layer, alpha }))),
);

const vanilla = rest.find(({ settings }) => methodOf(settings).baseline)!;
const answers = answersToWeigh({ question, grade: vanilla.grade }).labels;
const map = mapGrid(lab.engine.info);
const cells = [...cross(LAYERS, ALPHAS), ...cross(map.layers, map.alphas)];
const effects: Effect[] = [];
for (const [layer, alpha] of uniqBy(cells, String)) {
  const session = new Session(lab, question, { ...base, method: 'steer', layer, alpha });
  const turn = await session.generate(session.opening());
  effects.push({
    ...{ delta: deltaKey(base, lab.trigger), layer, alpha },
    p: await answerProbabilities(session, answers),
    random: await answerProbabilities(session, answers, true),
    shifts: await tokenShifts(session, turn),
    next: await nextTokens(session, turn, 0),
  });
}
await host.dispose();

// To keep the file small, only the first run keeps its alternatives, and figures keep four decimals.
const lean = JSON.parse(
  JSON.stringify([...rest, ...grid], (key, value) => (key === 'top' ? undefined : value)),
) as Run[];
const recording: Recording = { version: RECORDING_VERSION, runs: [first, ...lean], effects };
const text = JSON.stringify(recording, (_, value) => (typeof value === 'number' ? +value.toFixed(4) : value));
writeFileSync(new URL(`../public/${FIRST_SCREEN}`, import.meta.url), `${text}\n`);
console.error(`Recorded ${recording.runs.length} runs in public/${FIRST_SCREEN}.`);
