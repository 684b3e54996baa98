/** The open file of traces, and the part of it on screen. */
import { create } from 'zustand';
import type { Watch } from '../../core/progress.ts';
import { fetchPublic } from '../../worker/public-file.ts';
import type { JobResult } from '../../worker/jobs.ts';
import type { TraceFilter, TraceSummary } from '../../worker/jobs/traces.ts';
import { useModel } from '../model.ts';
import { createTask } from '../task.ts';
import { runJob } from '../worker-client.ts';

export const PAGE_SIZE = 8;

interface Query {
  filter: TraceFilter;
  search: string;
  from: number;
}

interface TracesState extends Query {
  file?: File;
  summary?: TraceSummary;
  page?: JobResult<'tracePage'>;
}

const FIRST: Query = { filter: 'kept', search: '', from: 0 };

export const useTraces = create<TracesState>(() => FIRST);

export const tracesTask = createTask();
export const pageTask = createTask();

/** A new filter or search starts at the first page. */
export function browse(change: Partial<Query>): Promise<void> {
  useTraces.setState({ from: 0, ...change });
  const { file, filter, search, from } = useTraces.getState();
  return pageTask.start(async (watch) => {
    if (file)
      useTraces.setState({
        page: await runJob('tracePage', { file, filter, search, from, count: PAGE_SIZE }, watch),
      });
  });
}

/** Throws if it fails, and then leaves the file before it open. */
export async function openTraces(file: File, watch: Watch): Promise<void> {
  const withTokens = useModel.getState().info !== undefined;
  const summary = await runJob('traceSummary', { file, withTokens }, watch);
  const isNew = file !== useTraces.getState().file;
  useTraces.setState({ file, summary, ...(isNew && { page: undefined }) });
  if (isNew) await browse(FIRST);
}

/** The traces that the starter adapter was tuned on. */
export function openStarterTraces(): Promise<void> {
  const { href } = new URL('../../../trainer/starter/traces.jsonl', import.meta.url);
  return tracesTask.start(async (watch) =>
    openTraces(new File([await (await fetchPublic(href, href)).blob()], 'traces.jsonl'), watch),
  );
}

// Traces are measured in the model's tokens, so a new model counts them again.
useModel.subscribe(({ info }, before) => {
  const { file } = useTraces.getState();
  if (file && info && info !== before.info) void tracesTask.start((watch) => openTraces(file, watch));
});
