/** The layer × α grid, through the code that fills it on the page. */
import { cross, sum } from 'd3-array';
import type { Call, Engine } from '../core/engine.ts';
import { UserError } from '../core/errors.ts';
import type { Question } from '../core/question.ts';
import { runMethod } from '../methods/run.ts';
import { defaultSettings } from '../methods/settings.ts';
import { Session } from '../prompting/session.ts';
import { answerCells, DEFAULT_ALPHAS } from '../steering/grid.ts';
import { nextSerial } from './measure.ts';

const LAYER_EIGHTHS = [2, 3, 4, 5, 6];
export const GRID_CELLS = LAYER_EIGHTHS.length * DEFAULT_ALPHAS.length;

export interface GridTime {
  /** For the pair and its Δ, which are made once, before any cell. */
  pairSeconds: number;
  seconds: number;
  /** Prompt tokens. Steering covers the prompt, so each cell reads its own. */
  read: number;
  /** Tokens that took a step: a cell's first comes with its prompt. */
  stepped: number;
}

export function predictedSeconds(
  { read, stepped }: GridTime,
  prefillRate: number,
  batchRate: number,
): number {
  return read / prefillRate + stepped / batchRate;
}

/** Answers a question that this engine has not seen, in at most `maxTokens` a cell. */
export async function timeGrid(engine: Engine, maxTokens: number, { signal }: Call): Promise<GridTime> {
  const text = `Question ${nextSerial(engine)}. Why is the daytime sky blue?`;
  const question: Question = { id: 'bench', kind: 'free', question: text, choices: [], answer: null };
  const settings = { ...defaultSettings(engine.info), method: 'steer' as const, maxTokens };
  // A shallow model has fewer than five of these layers, and equal cells would be computed once.
  const layers = new Set(LAYER_EIGHTHS.map((eighths) => Math.floor((engine.info.layers * eighths) / 8)));
  const cells = cross(layers, DEFAULT_ALPHAS, (layer, alpha) => ({ ...settings, layer, alpha }));
  const steps: number[] = [];
  const start = performance.now();
  let steeredAt: number | undefined;
  await answerCells(
    cells,
    async (cell, stop) => {
      const { error, phases } = await runMethod({ engine }, question, cell, {
        signal: stop,
        keepDraft: true,
        keepDelta: true,
        onUpdate({ steering }) {
          if (steering) steeredAt ??= performance.now();
        },
      });
      if (error) throw new UserError(error.code, error.message);
      // A phase leaves out its stop token.
      const { tokens, end } = phases[0]!;
      steps.push(end === 'length' ? tokens.length - 1 : tokens.length);
    },
    { signal },
  );
  signal?.throwIfAborted();
  const prompt = new Session({ engine }, question, settings).opening().context.ids;
  return {
    pairSeconds: (steeredAt! - start) / 1000,
    seconds: (performance.now() - steeredAt!) / 1000,
    read: cells.length * prompt.length,
    stepped: sum(steps),
  };
}
