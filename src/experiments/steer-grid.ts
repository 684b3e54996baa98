import type { Watch } from '../core/progress.ts';
import { runJob } from './eval/job.ts';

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
