import type { Watch } from '../core/progress.ts';
import { runJob } from './eval/job.ts';

/** A step costs less per row the more rows it has. */
const CONCURRENCY = 25;

/**
 * Answers one question at several steering settings. All need the same pair, so the rest wait until the
 * first cell ends or calls `onSteered`, to say that it has its Δ.
 */
export async function answerCells<Cell>(
  cells: readonly Cell[],
  answer: (cell: Cell, signal: AbortSignal, onSteered: () => void) => Promise<void>,
  watch: Watch = {},
): Promise<void> {
  let onSteered!: () => void;
  const steered = new Promise<void>((resolve) => (onSteered = resolve));
  let first: Promise<void> | undefined;
  await runJob(
    cells.map((cell) => [cell]),
    async (cell, signal) => {
      if (!first) return (first = answer(cell, signal, onSteered));
      await Promise.race([first, steered]);
      return answer(cell, signal, onSteered);
    },
    { ...watch, label: 'Filling the grid', concurrency: CONCURRENCY, finished: 0 },
  );
}
