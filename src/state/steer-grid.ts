/** The layer × α grid of answers to the page's question. */
import { cross } from 'd3-array';
import { sharedSettings } from '../core/settings.ts';
import { answerCells, defaultGrid, type GridModel } from '../steering/grid.ts';
import { useQuestion } from './question.ts';
import { ask, isCurrent, runWith, useRuns } from './runs.ts';
import { useSettings } from './settings.ts';
import { feedOf } from './sources.ts';
import { askSteered } from './steer.ts';
import { createTask } from './task.ts';

export const gridTask = createTask();

/** Cells that are known cost nothing, so a stopped grid resumes. */
export function fillGrid(model: GridModel): Promise<void> {
  return gridTask.start(async (watch) => {
    const feed = feedOf();
    const { pool, positions } = useSettings.getState();
    if (!isCurrent() || !runWith(useRuns.getState().runs, 'baseline'))
      await ask('vanilla', 'grid', watch.signal);
    const { layers, alphas } = defaultGrid(model);
    await answerCells(
      cross(layers, alphas, (layer, alpha) => ({ layer, alpha, pool, positions, method: 'steer' })),
      (dials, signal) => askSteered(feed, 'grid', signal, dials),
      watch,
    );
  });
}

// The cells still to come would answer something else.
useQuestion.subscribe(gridTask.cancel);
useSettings.subscribe((now, before) => sharedSettings(now) !== sharedSettings(before) && gridTask.cancel());
