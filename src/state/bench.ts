import { create } from 'zustand';
import type { BenchReport } from '../benchmark/report.ts';
import { createTask } from './task.ts';
import { runJob } from './worker-client.ts';

/** A stopped benchmark keeps the rounds that it finished. */
export const useBench = create<{ report?: BenchReport }>(() => ({}));
export const benchTask = createTask();

export function runBench(): Promise<void> {
  const show = (report?: BenchReport): void => useBench.setState({ report });
  show();
  return benchTask.start(async (watch) =>
    show(await runJob('bench', undefined, { ...watch, onUpdate: show })),
  );
}
