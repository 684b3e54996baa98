/** The layers and strengths that a grid tries unless told otherwise. */
import { runJob } from '../core/job.ts';
import type { ModelInfo } from '../core/model-info.ts';
import type { Watch } from '../core/progress.ts';
import { sortedValues } from '../core/values.ts';
import { type ControlVector, nearestLayer } from './control-vector.ts';

export type GridModel = Pick<ModelInfo, 'name' | 'layers'>;

/** Up to the strength at which the paper's 8B model over-reflects. */
export const DEFAULT_ALPHAS = [0.5, 1, 2, 3, 5];

/** Each list reaches a strength at which many replies state no answer (docs/results.md): stronger cells would only spend time. */
export const MEASURED_ALPHAS = new Map([
  ['HuggingFaceTB/SmolLM2-135M-Instruct', [0.25, 0.5, 1, 1.5, 2]],
  ['HuggingFaceTB/SmolLM2-360M-Instruct', [0.25, 0.5, 1, 2, 3]],
  ['HuggingFaceTB/SmolLM2-1.7B-Instruct', [0.5, 1, 1.5, 2, 3]],
  ['HuggingFaceTB/SmolLM3-3B', [0.5, 1, 2, 3, 5]],
]);

/** The layers are the paper's 12, 16 and 20 of 32, at any depth, or the nearest that a control vector has. */
export function defaultGrid(
  { name, layers }: GridModel,
  vector?: Pick<ControlVector, 'directions'>,
): { layers: number[]; alphas: number[] } {
  return {
    layers: sortedValues(
      [3, 4, 5].map((eighths) => nearestLayer(Math.floor((layers * eighths) / 8), vector)),
    ),
    alphas: MEASURED_ALPHAS.get(name) ?? DEFAULT_ALPHAS,
  };
}

/** The cells of a map of probabilities, which cost so little that they reach further, and below α = 0. */
export function mapGrid(
  model: GridModel,
  vector?: Pick<ControlVector, 'directions'>,
): ReturnType<typeof defaultGrid> {
  const [, weak, , strong, strongest] = defaultGrid(model).alphas;
  return {
    layers: sortedValues(
      [2, 3, 4, 5, 6].map((eighths) => nearestLayer(Math.floor((model.layers * eighths) / 8), vector)),
    ),
    alphas: [-strong!, -weak!, weak!, strong!, strongest!],
  };
}

/** The α of a curve of probabilities, from 0 outwards. */
export function curveAlphas(model: GridModel): number[] {
  return [0, ...defaultGrid(model).alphas.flatMap((alpha) => [alpha, -alpha])];
}

/** A step costs less per row the more rows it has. */
const CONCURRENCY = 25;

/** Answers one question at several steering settings. The cells share one pair, which `makePair` makes once. */
export async function answerCells<Cell>(
  cells: readonly Cell[],
  answer: (cell: Cell, signal: AbortSignal) => Promise<void>,
  watch: Watch = {},
): Promise<void> {
  const options = { ...watch, label: 'Filling the grid', concurrency: CONCURRENCY, finished: 0 };
  await runJob(
    cells.map((cell) => [cell]),
    answer,
    options,
  );
}
