/** Measures what a document's Δ does, and keeps each reading. */
import { cross } from 'd3-array';
import type { Watch } from '../core/progress.ts';
import { answersToWeigh, deltaKey, type Effect, MAX_EFFECTS, type Weighed } from '../steering/effect.ts';
import { curveAlphas, mapGrid } from '../steering/grid.ts';
import type { AskRequest } from '../worker/jobs/ask.ts';
import { type DocumentStore, type PageDocument, runnerOf } from './document/store.ts';
import { inputsFor, isCurrent, runWith } from './runs.ts';
import { deltaOf } from './sources.ts';
import { canSteer, rest } from './steer.ts';
import { runJob } from './worker-client.ts';

type Cell = Pick<Effect, 'layer' | 'alpha'>;

const keyOf = (document: PageDocument): string => deltaKey(document.settings, deltaOf(document).file);

/** The readings of the document's Δ. */
export function effectsOf(document: PageDocument): Effect[] {
  const key = keyOf(document);
  return document.effects.filter(({ delta }) => delta === key);
}

export const effectAt = (effects: Effect[], { layer, alpha }: Cell): Effect | undefined =>
  effects.find((effect) => effect.layer === layer && effect.alpha === alpha);

export const answersOf = ({ origin, runs }: PageDocument): Weighed =>
  answersToWeigh({ question: origin!.question, grade: runWith(runs, 'baseline')?.grade });

/** Adds what `read` gives to a cell, unless Δ lacks its file or the question has changed since. */
async function measure(
  document: DocumentStore,
  cell: Cell,
  signal: AbortSignal,
  read: (request: AskRequest) => Promise<Partial<Effect>>,
): Promise<void> {
  signal.throwIfAborted();
  const now = document.getState();
  const [settings, delta] = [{ ...now.settings, ...cell, method: 'steer' }, deltaOf(now)];
  if (!isCurrent(now) || !(await canSteer(now, settings, delta, signal))) return;
  const found = await read({ question: now.question, settings, ...inputsFor(now, settings, delta) });
  const key = keyOf(now);
  document.setState(({ origin, effects }) => {
    if (origin !== now.origin) return {};
    const known = effects.find((effect) => effect.delta === key && effectAt([effect], cell));
    const others = effects.filter((effect) => effect !== known).slice(1 - MAX_EFFECTS);
    return { effects: [...others, { ...known, ...cell, ...found, delta: key }] };
  });
}

async function weigh(
  document: DocumentStore,
  cell: Cell,
  part: 'p' | 'random',
  signal: AbortSignal,
): Promise<void> {
  const answers = answersOf(document.getState()).labels;
  if (answers.length === 0 || effectAt(effectsOf(document.getState()), cell)?.[part]) return;
  await measure(document, cell, signal, async (request) => ({
    [part]: await runJob('weighAnswers', { ...request, answers, isRandom: part === 'random' }, { signal }),
  }));
}

async function weighAll(
  document: DocumentStore,
  steps: (readonly [Cell, 'p' | 'random'])[],
  label: string,
  { signal, onProgress }: Required<Watch>,
): Promise<void> {
  for (const [done, [cell, part]] of steps.entries()) {
    onProgress({ label, unit: 'items', done, total: steps.length });
    await weigh(document, cell, part, signal);
  }
}

/** The shift of each vanilla token at the sliders' layer and α, and the next tokens in place of the one `at`. */
export function measureTokens(document: DocumentStore, at: number): Promise<void> {
  return document.getState().tasks.tokenEffect.start(async ({ signal }) => {
    await rest();
    const now = document.getState();
    const { layer, alpha } = now.settings;
    const [known, text] = [
      effectAt(effectsOf(now), { layer, alpha }),
      runWith(now.runs, 'baseline')?.phases[0]?.text,
    ];
    if (text === undefined || (known?.shifts && known.next?.at === at)) return;
    await measure(document, { layer, alpha }, signal, (request) =>
      runJob('weighTokens', { ...request, text, at, needsShifts: !known?.shifts }, { signal }),
    );
  });
}

/** Each answer's probability along α at the slider's layer: at the slider's α first, and under the random vector last. */
export function measureCurve(document: DocumentStore): Promise<void> {
  return document.getState().tasks.curve.start(async (watch) => {
    await rest();
    const now = document.getState();
    const { layer, alpha } = now.settings;
    const cells = [alpha, ...curveAlphas(runnerOf(now)!)].map((each) => ({ layer, alpha: each }));
    const steps = cross(['p', 'random'] as const, cells, (part, cell) => [cell, part] as const);
    await weighAll(document, steps, 'Scoring along α', watch);
  });
}

export function measureMap(document: DocumentStore): Promise<void> {
  const now = document.getState();
  const { layers, alphas } = mapGrid(runnerOf(now)!, deltaOf(now).vector);
  const cells = [
    { layer: now.settings.layer, alpha: 0 },
    ...cross(layers, alphas, (layer, alpha) => ({ layer, alpha })),
  ];
  const steps = cells.map((cell) => [cell, 'p'] as const);
  return now.tasks.map.start((watch) => weighAll(document, steps, 'Scoring the map', watch));
}
