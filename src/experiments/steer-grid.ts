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
  let release!: () => void;
  const released = new Promise<void>((resolve) => (release = resolve));
  await runJob(
    cells.map((cell, index) => [{ cell, leads: index === 0 }]),
    async ({ cell, leads }, signal) => {
      if (leads) return answer(cell, signal, release).finally(release);
      await released;
      signal.throwIfAborted();
      return answer(cell, signal, () => {});
    },
    { ...watch, label: 'Filling the grid', concurrency: CONCURRENCY, finished: 0 },
  );
}
