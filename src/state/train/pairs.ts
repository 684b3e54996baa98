/** The pairs in this browser, and the job that makes them. */
import { create } from 'zustand';
import { persist } from 'zustand/middleware';
import type { Watch } from '../../core/progress.ts';
import { defaultGrading } from '../../methods/settings.ts';
import type { PairsTally } from '../../steering/pairs/format.ts';
import { sampleOf } from '../../tasks/select.ts';
import type { JobInput } from '../../worker/jobs.ts';
import type { ListedPairs } from '../../worker/jobs/pairs.ts';
import { ownDocument } from '../document/store.ts';
import { useData } from '../evaluate/data.ts';
import { keptAs } from '../kept.ts';
import { keepCurrent, offerUndo } from '../stored-work.ts';
import { createTask, queueOn } from '../task.ts';
import { useView } from '../view.ts';
import { runJob } from '../worker-client.ts';

interface PairsState {
  listed: ListedPairs[];
  /** The folders on screen, which a fit learns from together. They come back after a reload. */
  picked: string[];
  /** The folder that is being written, with counts that are ahead of its log. */
  live?: ListedPairs;
}

export const usePairs = create<PairsState>()(
  persist(
    (): PairsState => ({ listed: [], picked: [] }),
    keptAs('thinktwice.pairs', ({ picked }) => ({ picked })),
  ),
);

export const pairsTask = createTask();
export const pairsListTask = createTask();
/** Saves or deletes pairs or a trigger. */
export const pairsFileTask = createTask();
export const queueFileWork = queueOn(pairsFileTask);

export function questionsDone({ transitions, failed }: PairsTally): number {
  return Object.values(transitions).reduce((sum, count) => sum + count, failed);
}

export function withLive({ listed, live }: PairsState): ListedPairs[] {
  if (!live) return listed;
  return [...listed.filter(({ folder }) => folder !== live.folder), live].sort((a, b) =>
    a.folder < b.folder ? -1 : 1,
  );
}

export function pickPairs(picked: string[]): void {
  usePairs.setState({ picked });
}

export function refreshPairs(): Promise<void> {
  return pairsListTask.start(async (watch) => {
    const listed = await runJob('listPairs', undefined, watch);
    const isRunning = pairsTask.useState.getState().running;
    usePairs.setState({ listed, ...(!isRunning && { live: undefined }) });
  });
}

keepCurrent('pairs', refreshPairs);

async function start(work: JobInput<'makePairs'>): Promise<void> {
  let isFirst = true;
  const onUpdate = (live: ListedPairs): void => {
    usePairs.setState({ live, ...(isFirst && { picked: [live.folder] }) });
    isFirst = false;
  };
  await pairsTask.start(async (watch) => {
    const folder = await runJob('makePairs', work, { ...watch, onUpdate });
    if (isFirst) pickPairs([folder]);
  });
  // A stopped job still saves its last batch.
  await pairsListTask.start((watch) => runJob('evaluationEnded', undefined, watch));
  await refreshPairs();
}

export function makePairs(): void {
  const { dataset } = useData.getState();
  if (!dataset) return;
  const { settings } = ownDocument.getState();
  const questions = sampleOf(dataset.questions, useView.getState().pairsLimit, settings.seed);
  void start({
    dataset: { name: dataset.name, questions },
    settings: { ...settings, grading: defaultGrading(questions) },
  });
}

export function resumePairs(folder: string): void {
  void start(folder);
}

/** False where they were here already. Throws if it fails. */
export async function importPairs(files: File[], watch: Watch): Promise<boolean> {
  const { folder, isNew } = await runJob('importPairs', files, watch);
  pickPairs([folder]);
  await refreshPairs();
  return isNew;
}

export function removePairs(folder: string, name: string): Promise<void> {
  return queueFileWork(async () => {
    offerUndo({ kind: 'pairs', name, bin: await runJob('removePairs', folder) });
    await refreshPairs();
  });
}
